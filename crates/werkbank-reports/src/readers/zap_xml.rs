//! ZAP's traditional XML report.

use compliance_core::xml::too_deep;
use roxmltree::{Document, Error, Node};

use super::zap::{self, Alert, Instance};
use crate::{
    Format, ReadError,
    draft::Draft,
    json::{List, Text},
};

/// The parser recurses, so depth is checked first. A real report is seven deep.
const MAX_DEPTH: u32 = 64;

pub(super) fn read(text: &str, draft: &mut Draft<'_>) -> Result<(), ReadError> {
    let text = text.trim_start();
    if too_deep(text, MAX_DEPTH).is_some() {
        return Err(ReadError::invalid(Format::ZapXml, format!("it is nested deeper than the limit of {MAX_DEPTH}")));
    }
    let document = Document::parse(text).map_err(|error| refusal(text, &error))?;
    let root = document.root_element();
    if !root.has_tag_name("OWASPZAPReport") {
        return Err(ReadError::invalid(Format::ZapXml, "its root element is not `OWASPZAPReport`"));
    }
    let scanner = draft.ran("zap", root.attribute("version").map(String::from));
    for site in children(root, "site") {
        for item in children(site, "alerts").flat_map(|alerts| children(alerts, "alertitem")) {
            zap::add(alert(item), site.attribute("name").unwrap_or(""), &scanner, draft)?;
        }
    }
    zap::check_sites(children(root, "site").count(), draft);
    Ok(())
}

fn refusal(text: &str, error: &Error) -> ReadError {
    if matches!(error, Error::UnexpectedEndOfStream | Error::UnclosedRootNode) {
        return ReadError::CutOff { line: text.lines().count(), column: text.lines().last().map_or(1, str::len) };
    }
    let cause = compliance_core::text::single_line(&error.to_string()).chars().take(200).collect();
    ReadError::Malformed {
        expected: "zap-xml",
        line: error.pos().row as usize,
        column: error.pos().col as usize,
        cause,
    }
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn field(node: Node<'_, '_>, name: &'static str) -> Text {
    Text(children(node, name).next().and_then(|child| child.text()).unwrap_or("").trim().to_owned())
}

fn alert(item: Node<'_, '_>) -> Alert {
    // Old versions write one instance into the alert itself.
    let own = children(item, "uri").next().map(|_| item);
    let instances =
        children(item, "instances").flat_map(|list| children(list, "instance")).chain(own).map(|node| Instance {
            uri: field(node, "uri"),
            method: field(node, "method"),
            param: field(node, "param"),
            evidence: field(node, "evidence"),
        });
    Alert {
        pluginid: field(item, "pluginid"),
        alert_ref: field(item, "alertRef"),
        alert: field(item, "alert"),
        name: field(item, "name"),
        riskcode: field(item, "riskcode"),
        confidence: field(item, "confidence"),
        desc: field(item, "desc"),
        solution: field(item, "solution"),
        cweid: field(item, "cweid"),
        instances: List(instances.collect()),
    }
}
