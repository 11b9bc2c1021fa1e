//! Numbers and names, short enough for a picture.

use std::borrow::Cow;

use tracelore_log::Clock;

/// Writes delays as bare numbers.
pub const NO_CLOCK: Clock = Clock { dated: false, decimals: 0 };

/// A share in percent, which is 0% or 100% only if it is exactly that.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        percent if percent > 0.0 && percent < 0.1 => "<0.1%".to_owned(),
        percent if percent > 99.9 && percent < 100.0 => ">99.9%".to_owned(),
        percent if percent.fract() != 0.0 && !(1.0..=99.0).contains(&percent) => {
            format!("{percent:.1}%")
        }
        percent => format!("{percent:.0}%"),
    }
}

/// At most this many characters. Names often differ only at one end, so the middle goes.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    let length = text.chars().count();
    if length <= most {
        return text.into();
    }
    let (head, tail) = (most / 2, (most - 1) / 2);
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_hides_an_exception() {
        let shown = [0.0, 0.00001, 0.004, 0.456, 0.996, 0.99999, 1.0].map(percent);
        assert_eq!(shown, ["0%", "<0.1%", "0.4%", "46%", "99.6%", ">99.9%", "100%"]);
    }

    #[test]
    fn long_names_keep_both_ends() {
        assert_eq!(shortened("größer als", 10), "größer als");
        assert_eq!(shortened("größer als 12", 7), "grö… 12");
    }
}
