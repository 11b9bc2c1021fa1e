//! Names and numbers as people read them.

use std::borrow::Cow;

use itertools::Itertools;

/// Escapes the characters with which a name could move the cursor, recolour or reorder a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(unsafe_char) {
        return text.into();
    }
    let escape = |c: char| if unsafe_char(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect::<String>().into()
}

/// The lines of a file that people edit, whichever system's line ends it has.
pub fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A number with three significant digits, or all of those before the point.
pub fn rounded(number: f64) -> String {
    if number == 0.0 || !number.is_finite() {
        return number.to_string();
    }
    let decimals = (2.0 - number.abs().log10().floor()).max(0.0) as usize;
    let text = format!("{number:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A count with commas between thousands.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A count and its regular noun: `1 case`, `1,050 cases`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `a`, `a or b`, `a, b or c`, with the given last word.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>, last_word: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match &items[..] {
        [others @ .., last] if !others.is_empty() => {
            format!("{} {last_word} {last}", others.join(", "))
        }
        _ => items.concat(),
    }
}

/// The known name that a misspelt one most likely means.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .into_iter()
        .map(|known| (strsim::jaro_winkler(&name, &known.to_lowercase()), known))
        .filter(|&(similarity, _)| similarity > 0.7)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, known)| known)
}

/// The end of a message about an unknown name: a question if one is [`nearest`], or else nothing.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|known| format!("; did you mean `{known}`?")).unwrap_or_default()
}

/// A note for each distinct name that is not known.
pub fn unknown_names<'a>(
    names: impl IntoIterator<Item = &'a str>,
    known: &[String],
) -> Vec<String> {
    let known = || known.iter().map(String::as_str);
    let unknown = names.into_iter().unique().filter(|name| !known().contains(name));
    unknown
        .map(|name| format!("the input never has `{name}`{}", did_you_mean(name, known())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_well() {
        assert_eq!(printable("a\x1b[2J\nb"), "a\\u{1b}[2J\\nb");
        assert_eq!([0.012345, 99.96, 12345.6].map(rounded), ["0.0123", "100", "12346"]);
        assert_eq!(counted(1_002_030, "case"), "1,002,030 cases");
        assert_eq!(listed(["a", "b", "c"], "or"), "a, b or c");
        assert_eq!(nearest("respons", ["precedence", "response"]), Some("response"));
    }
}
