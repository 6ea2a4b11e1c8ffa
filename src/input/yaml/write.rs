//! From a tree to text, in the compact style that people write these files in.

use super::{Node, Value};

impl Node {
    /// On one line.
    pub fn to_flow(&self) -> String {
        match &self.value {
            Value::Empty => "null".into(),
            Value::Text(text) => scalar(text),
            Value::List(items) => {
                format!("[{}]", items.iter().map(Self::to_flow).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) if entries.is_empty() => "{}".into(),
            Value::Map(entries) => {
                format!("{{ {} }}", entries.iter().map(flow_entry).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// As a file: a line for each key, and for each step or module.
    pub fn to_document(&self) -> String {
        let mut text = String::new();
        self.write_block(0, &mut text);
        text
    }

    fn write_block(&self, indent: usize, text: &mut String) {
        const WIDTH: usize = 100;
        let margin = " ".repeat(indent);
        match &self.value {
            Value::Map(entries) if !entries.is_empty() => {
                for entry @ (key, value) in entries {
                    let line = flow_entry(entry);
                    let unfold = match &value.value {
                        Value::List(items) => items.iter().any(Self::is_map),
                        Value::Map(_) => indent + line.len() > WIDTH,
                        _ => false,
                    };
                    if unfold {
                        *text += &format!("{margin}{}:\n", key.to_flow());
                        value.write_block(indent + 2, text);
                    } else {
                        *text += &format!("{margin}{line}\n");
                    }
                }
            }
            Value::List(items) if !items.is_empty() => {
                for item in items {
                    let line = match item.entries() {
                        Ok([entry]) => flow_entry(entry),
                        _ => item.to_flow(),
                    };
                    *text += &format!("{margin}- {line}\n");
                }
            }
            _ => *text += &format!("{margin}{}\n", self.to_flow()),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Empty => serde_json::Value::Null,
            Value::Text(text) => match text.parse::<i64>() {
                Ok(number) if number.to_string() == *text => number.into(),
                _ => text.parse::<bool>().map_or_else(|_| text.as_str().into(), Into::into),
            },
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => {
                entries.iter().map(|(key, value)| (key.text().unwrap_or_default(), value.to_json())).collect()
            }
        }
    }
}

fn flow_entry((key, value): &(Node, Node)) -> String {
    format!("{}: {}", key.to_flow(), value.to_flow())
}

/// Text as a YAML value that reads back the same, quoted only if it has to be.
pub fn scalar(text: &str) -> String {
    let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || " ._-/+%=".contains(c))
        && text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphanumeric())
        && !text.starts_with("--")
        && !text.ends_with(' ')
        && text != "null";
    if plain {
        return text.into();
    }
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
        {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_reads_back_as_written(text in "[ -~\\x00-\\x1f\\x7f-\\xa1é\\u{2028}\\u{feff}]{0,8}|[-a .]{0,4}") {
            let document = format!("steps:\n  - send: {0}\n  - expect: {{ serial: {0} }}\n", scalar(&text));
            let node = Node::from_text("x.yaml", &document).unwrap();
            prop_assert_eq!(node.to_document(), document);
            prop_assert_eq!(node.require("steps")?.list()?[0].require("send")?.text()?, text);
        }
    }
}
