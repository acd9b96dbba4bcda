//! The XML parser recurses once for each level, so depth is measured before it runs.

/// The offset of the first element that is nested deeper than `limit`. Bad syntax is left for the parser to refuse.
pub fn too_deep(xml: &str, limit: u32) -> Option<usize> {
    let (mut at, mut depth) = (0, 0u32);
    while let Some(next) = xml[at..].find('<') {
        at += next;
        let rest = &xml[at..];
        let opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        if let Some((open, close)) = opaque.iter().find(|(open, _)| rest.starts_with(open)) {
            at += open.len() + rest[open.len()..].find(close)?;
            continue;
        }
        let mut quote = None;
        let length = rest.bytes().position(|byte| {
            match (quote, byte) {
                (None, b'"' | b'\'') => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                _ => {}
            }
            quote.is_none() && byte == b'>'
        })?;
        if rest.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !rest[..length].ends_with('/') {
            depth += 1;
        }
        if depth > limit {
            return Some(at);
        }
        at += length;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_open_elements_count_towards_the_depth() {
        assert_eq!(too_deep("<a><b><c></c></b></a>", 2), Some(6));
        assert_eq!(too_deep("<a><b></b><b><c/></b></a>", 2), None);
        assert_eq!(too_deep("<?x <y>?><a><!-- <b> --><![CDATA[<b>]]></a>", 1), None);
        assert_eq!(too_deep(r#"<a x="/>"><!-- </a> --><b>"#, 1), Some(23));
    }
}
