//! Escaping of text for HTML and XML.

use std::fmt::{self, Display, Write};

/// Displays the wrapped value escaped for use as element content or as a quoted attribute value.
pub(crate) struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| match character {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            '\t' | '\n' | '\r' => out.write_char(character),
            // XML 1.0 can't represent these characters.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.write_char(char::REPLACEMENT_CHARACTER),
            _ => out.write_char(character),
        })
    }
}
