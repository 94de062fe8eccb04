//! JSON and JSONL. A nested field becomes a column named by its path, such as `data.post.text`.

use std::collections::HashMap;

use edda_core::{OrFixable, Result};
use itertools::Either;
use serde_json::{Deserializer, Value};

use super::{Rows, TextFile};
use crate::table::{Column, Row};

pub struct Json {
    file: TextFile,
    pub columns: Vec<Column>,
    places: HashMap<String, usize>,
}

impl Json {
    /// Reads the file once, because any object may bring a new field.
    pub fn open(file: TextFile) -> Result<Self> {
        let (mut columns, mut places) = (Vec::new(), HashMap::new());
        for object in objects(&file)? {
            flatten(object?, String::new(), &mut |name, value| {
                let place = *places.entry(name).or_insert_with_key(|name| {
                    columns.push(Column { literal: true, ..Column::text(name) });
                    columns.len() - 1
                });
                columns[place].literal &= !value.is_string();
            });
        }
        Ok(Self { file, columns, places })
    }

    pub fn rows(&self) -> Result<Rows<'_>> {
        Ok(Box::new(objects(&self.file)?.zip(1..).map(|(object, number)| {
            let mut cells = vec![String::new(); self.columns.len()];
            flatten(object?, String::new(), &mut |name, value| {
                if let Some(place) = self.places.get(&name) {
                    cells[*place] = match value {
                        Value::String(text) => text,
                        Value::Null => String::new(),
                        other => other.to_string(),
                    };
                }
            });
            Ok(Row { number, cells })
        })))
    }
}

/// The records of a file: its values one after another, or the members of the list that it wraps.
fn objects(file: &TextFile) -> Result<impl Iterator<Item = Result<Value>>> {
    let mut values = Deserializer::from_reader(file.reader()?).into_iter::<Value>().peekable();
    let first = values.next();
    let alone = values.peek().is_none();
    let has_records = |value: &Value| value.as_array().is_some_and(|list| list.first().is_some_and(Value::is_object));
    Ok(first.into_iter().chain(values).flat_map(move |value| {
        let value = value.or_fixable(|cause| {
            format!("{} is not valid JSON: {cause}. Correct it, or export it again.", file.path.display())
        });
        let list = match value {
            Ok(Value::Object(fields))
                if alone
                    && fields.values().any(has_records)
                    && !fields
                        .keys()
                        .any(|key| crate::names::is(key, crate::names::TEXT) && fields[key].is_string()) =>
            {
                fields.into_values().filter(has_records).max_by_key(|list| list.as_array().map(Vec::len)).map(Ok)
            }
            other => Some(other),
        };
        match list {
            Some(Ok(Value::Array(members))) => Either::Left(members.into_iter().map(Ok)),
            other => Either::Right(other.into_iter()),
        }
    }))
}

fn flatten(value: Value, path: String, field: &mut impl FnMut(String, Value)) {
    match value {
        Value::Object(fields) => {
            for (name, value) in fields {
                flatten(value, if path.is_empty() { name } else { format!("{path}.{name}") }, field);
            }
        }
        value => field(if path.is_empty() { "text".into() } else { path }, value),
    }
}
