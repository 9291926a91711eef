//! The built-in standard headers. They define the target's types and limits in terms of gcc's predefined macros.

macro_rules! embed_headers {
    ($($name:literal)*) => {
        pub fn find_built_in_header(name: &str) -> Option<&'static [u8]> {
            match name {
                $($name => Some(include_bytes!(concat!("../../include/", $name))),)*
                _ => None,
            }
        }
    };
}

embed_headers! {
    "alloca.h" "assert.h" "ctype.h" "errno.h" "float.h" "inttypes.h" "iso646.h" "limits.h" "math.h" "setjmp.h"
    "signal.h" "stdalign.h" "stdarg.h" "stdbool.h" "stddef.h" "stdint.h" "stdio.h" "stdlib.h" "stdnoreturn.h"
    "string.h" "strings.h" "sys/time.h" "sys/types.h" "time.h" "uchar.h" "unistd.h" "wchar.h"
    "stdatomic.h" "stdckdint.h"
}
