//! Splits a command line into arguments, by the rules of a POSIX shell or of Windows.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Quoting {
    #[default]
    Posix,
    /// The rules of `CommandLineToArgvW`: a backslash is literal unless it precedes a double quote.
    Windows,
}

impl Quoting {
    pub const NATIVE: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };

    /// Returns the arguments in `text`, or `None` if it has an unterminated quote.
    pub fn split_arguments(self, text: &str) -> Option<Vec<String>> {
        match self {
            // A response file may have CRLF line endings, and a shell doesn't treat CR as white space.
            Self::Posix => shlex::split(&text.replace("\r\n", "\n")),
            Self::Windows => split_windows_arguments(text),
        }
    }
}

fn split_windows_arguments(text: &str) -> Option<Vec<String>> {
    let (mut arguments, mut current) = (Vec::new(), None::<String>);
    let (mut is_quoted, mut backslash_count) = (false, 0_usize);
    for character in text.chars() {
        match character {
            '"' => {
                // Each pair of backslashes stands for one, and an odd one escapes the quote.
                let argument = current.get_or_insert_default();
                argument.truncate(argument.len() - backslash_count.div_ceil(2));
                if backslash_count % 2 == 1 {
                    argument.push('"');
                } else {
                    is_quoted = !is_quoted;
                }
            }
            _ if character.is_ascii_whitespace() && !is_quoted => arguments.extend(current.take()),
            _ => current.get_or_insert_default().push(character),
        }
        backslash_count = if character == '\\' { backslash_count + 1 } else { 0 };
    }
    arguments.extend(current);
    (!is_quoted).then_some(arguments)
}
