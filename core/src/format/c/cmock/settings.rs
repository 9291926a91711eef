//! The settings of CMock that an export depends on, from a Ceedling project file.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MockSettings {
    pub prefix: String,
    pub suffix: String,
    /// Whether CMock mocks a prototype that has the keyword `extern`.
    pub includes_externs: bool,
    pub has_callback_plugin: bool,
    /// Whether mocks check the order of calls, reject unexpected calls, and pass the call count to callbacks.
    pub has_default_checks: bool,
}

/// The Boolean settings that are true by default, and that [`MockSettings::has_default_checks`] requires.
const CHECK_KEYS: [&str; 3] = [":enforce_strict_ordering:", ":fail_on_unexpected_calls:", ":callback_include_count:"];

impl MockSettings {
    /// `project` is the text of `project.yml`. Without one, the settings are those that `ceedling new` writes.
    pub fn from_project(project: Option<&str>) -> Self {
        let project = project.unwrap_or(":cmock:\n  :mock_prefix: mock_\n  :plugins: [:callback]");
        let lines = project.trim_start_matches('\u{feff}').lines().map(|line| line.split('#').next().unwrap_or(line));
        let section = lines.skip_while(|line| line.trim_end() != ":cmock:").skip(1);
        let section = section.take_while(|line| line.is_empty() || line.starts_with(char::is_whitespace));
        let lines = Vec::from_iter(section.map(str::trim));
        let find_value = |key: &str| {
            lines
                .iter()
                .find_map(|line| line.strip_prefix(key))
                .map(|value| value.trim().trim_matches(['"', '\'', ':']))
        };
        let is_disabled = |key: &&str| {
            find_value(key).is_some_and(|value| ["false", "no", "off"].contains(&value.to_ascii_lowercase().as_str()))
        };
        let mut words = lines.iter().flat_map(|line| line.split([' ', ',', '[', ']', ':', '"', '\'']));
        Self {
            prefix: find_value(":mock_prefix:").unwrap_or("Mock").into(),
            suffix: find_value(":mock_suffix:").unwrap_or_default().into(),
            includes_externs: find_value(":treat_externs:") == Some("include"),
            has_callback_plugin: words.any(|word| word == "callback"),
            has_default_checks: !CHECK_KEYS.iter().any(is_disabled),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::MockSettings;

    #[test]
    fn reads_only_the_cmock_section() {
        let project = ":cmock:\r\n  :plugins:\r\n    - :ignore\r\n    #- :callback\r\n\r\n  :mock_suffix: '_m'  # Comment\r\n  \
            :treat_externs: :include\r\n  :enforce_strict_ordering: FALSE\r\n:other:\r\n  :mock_prefix: fake\r\n";
        let expected = MockSettings {
            prefix: "Mock".into(),
            suffix: "_m".into(),
            includes_externs: true,
            has_callback_plugin: false,
            has_default_checks: false,
        };
        assert_eq!(MockSettings::from_project(Some(project)), expected);
    }
}
