//! XML as a sequence of tags, each with its `key` and `value`.

use std::borrow::Cow;

use quick_xml::errors::Error as XmlError;
use quick_xml::events::Event as Xml;
use wide::u8x16;

pub(super) enum Tag<'a> {
    Open(Cow<'a, str>, Pair<'a>),
    Empty(Cow<'a, str>, Pair<'a>),
    Close(Cow<'a, str>),
    /// Text, a comment or a declaration.
    Other,
    End,
}

/// As written, with its entities.
#[derive(Default)]
pub(super) struct Pair<'a> {
    pub key: Cow<'a, str>,
    pub value: Cow<'a, str>,
}

/// The tag at the start of a text, and the text after it.
#[inline]
pub(super) fn next(text: &str) -> Result<(Tag<'_>, &str), XmlError> {
    let text = text.trim_ascii_start();
    plain(text).map_or_else(|| any(text), Ok)
}

/// `<a>`, `</a>` and `<a key="k" value="v"/>`, which are nearly all of any XES file.
#[inline(always)]
fn plain(text: &str) -> Option<(Tag<'_>, &str)> {
    let rest = text.strip_prefix('<')?;
    let (closes, rest) = rest.strip_prefix('/').map_or((false, rest), |rest| (true, rest));
    let (name, rest) = rest.split_at(rest.bytes().position(|byte| !byte.is_ascii_lowercase())?);
    if let Some(rest) = rest.strip_prefix('>').filter(|_| !name.is_empty()) {
        return Some((
            if closes { Tag::Close(name.into()) } else { Tag::Open(name.into(), Pair::default()) },
            rest,
        ));
    }
    let (key, rest) = until_quote(rest.strip_prefix(" key=\"").filter(|_| !closes)?)?;
    let (value, rest) = until_quote(rest.strip_prefix("\" value=\"")?)?;
    let rest = rest.strip_prefix("\"/>").or_else(|| rest.strip_prefix("\" />"))?;
    Some((Tag::Empty(name.into(), Pair { key: key.into(), value: value.into() }), rest))
}

/// Values are too short for `memchr` to earn its call.
#[inline(always)]
fn until_quote(text: &str) -> Option<(&str, &str)> {
    for (index, lane) in text.as_bytes().as_chunks::<16>().0.iter().enumerate() {
        let quotes = u8x16::from(*lane).simd_eq(u8x16::splat(b'"')).to_bitmask();
        if quotes != 0 {
            return Some(text.split_at(16 * index + quotes.trailing_zeros() as usize));
        }
    }
    None
}

#[inline(never)]
fn any(text: &str) -> Result<(Tag<'_>, &str), XmlError> {
    if !text.is_empty() && !text.starts_with('<') {
        return Ok((Tag::Other, &text[text.find('<').unwrap_or(text.len())..]));
    }
    let mut xml = quick_xml::Reader::from_str(text);
    xml.config_mut().allow_unmatched_ends = true;
    let event = xml.read_event()?;
    let tag = match &event {
        Xml::Start(tag) | Xml::Empty(tag) => {
            let (name, mut pair) = (tag.local_name().as_ref().to_owned().into(), Pair::default());
            for attribute in tag.attributes().with_checks(false) {
                let attribute = attribute?;
                match attribute.key.as_ref() {
                    "key" => pair.key = attribute.value.into_owned().into(),
                    "value" => pair.value = attribute.value.into_owned().into(),
                    _ => {}
                }
            }
            if matches!(event, Xml::Start(_)) {
                Tag::Open(name, pair)
            } else {
                Tag::Empty(name, pair)
            }
        }
        Xml::End(tag) => Tag::Close(tag.local_name().as_ref().to_owned().into()),
        Xml::Eof => Tag::End,
        _ => Tag::Other,
    };
    Ok((tag, &text[xml.buffer_position() as usize..]))
}
