//! The members of an object, with their values as written, so that numbers lose no digits.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Problem, limits};

#[derive(serde::Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub(super) struct Object<'a>(pub Vec<(Key<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
            Problem::check_limit(self.0.len(), limits::COLUMNS, "fields")
                .map_err(serde::de::Error::custom)?;
        }
        Ok(self)
    }
}

impl<'a> Object<'a> {
    pub fn of(value: &'a RawValue) -> Option<Self> {
        serde_json::from_str(Some(value.get()).filter(|text| text.starts_with('{'))?).ok()
    }

    /// The value at a dotted path. Keys may hold dots themselves.
    pub fn get(&self, path: &str) -> Option<&'a RawValue> {
        self.0.iter().find_map(|(key, value)| match path.strip_prefix(&*key.0)? {
            "" => Some(*value),
            rest => Object::of(value)?.get(rest.strip_prefix('.')?),
        })
    }
}

/// A string's content, nothing for `null`, and anything else as it is written.
pub(super) fn text(value: &RawValue) -> Cow<'_, str> {
    let written = value.get();
    match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        Some(escaped) => serde_json::from_str::<String>(written).map_or(escaped.into(), Cow::Owned),
        None if written == "null" => "".into(),
        None => written.into(),
    }
}
