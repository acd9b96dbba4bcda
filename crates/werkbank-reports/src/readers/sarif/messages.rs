//! Puts a message together from its template and its arguments.

use super::{
    model::{Component, Message},
    rules::Known,
};

/// The text of a message: its own or its rule's, with its arguments filled in (§3.11.5, §3.11.7).
pub(super) fn text(message: &Message, known: Option<&Known<'_>>, driver: &Component, max_bytes: usize) -> String {
    let tables = [
        known.and_then(|known| known.rule.message_strings.as_ref()),
        known.and_then(|known| known.component.global_message_strings.as_ref()),
        driver.global_message_strings.as_ref(),
    ];
    let shared = tables.into_iter().flatten().find_map(|table| table.get(&*message.id));
    let mut rest: &str = match shared {
        _ if !message.text.is_empty() => &message.text,
        Some(shared) => &shared.text,
        None => &message.markdown,
    };
    // Tools that give no arguments do not double their braces either.
    if message.arguments.0.is_empty() && shared.is_none() {
        return rest.to_owned();
    }
    rest = &rest[..rest.floor_char_boundary(max_bytes)];
    let mut text = String::new();
    while let Some(at) = rest.find(['{', '}']).filter(|_| text.len() <= max_bytes) {
        let (brace, after) = rest[at..].split_at(1);
        text.push_str(&rest[..at]);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let argument = after[..digits].parse().ok().and_then(|index: usize| message.arguments.0.get(index));
        rest = match (argument, after[digits..].strip_prefix('}')) {
            (Some(argument), Some(after)) if brace == "{" => {
                text.push_str(argument);
                after
            }
            _ => {
                text.push_str(brace);
                after.strip_prefix(brace).unwrap_or(after)
            }
        };
    }
    text + rest
}
