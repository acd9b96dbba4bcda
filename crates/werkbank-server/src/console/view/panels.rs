//! Headings, panels, notices and empty states.

use maud::{Markup, Render, html};

use super::Icon;
use crate::console::problem::Problem;

/// A page's title, the line under it, and its buttons.
pub(crate) fn heading(title: impl Render, under: impl Render, actions: Markup) -> Markup {
    html! { header.heading { div { h1 { (title) } .muted { (under) } } .row { (actions) } } }
}

/// The way back from a page to its list, and to what it belongs to.
pub(crate) fn crumbs(steps: &[(&str, &str)]) -> Markup {
    html! {
        nav.crumbs aria-label="Breadcrumb" {
            @for (index, (href, text)) in steps.iter().enumerate() {
                span aria-hidden="true" { @if index == 0 { "←" } @else { "/" } }
                a.clip href=(href) { (text) }
            }
        }
    }
}

pub(crate) fn panel(title: &str, body: Markup) -> Markup {
    panel_with(title, html! {}, body)
}

/// A panel with something more in its head.
pub(crate) fn panel_with(title: &str, aside: Markup, body: Markup) -> Markup {
    html! { section.panel { header { h2 { (title) } (aside) } (body) } }
}

/// An empty heading is for a column of buttons.
pub(crate) fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll tabindex="0" {
            table {
                thead {
                    tr { @for text in headings { th { @if text.is_empty() { span.unseen { "Actions" } } (text) } } }
                }
                tbody { (rows) }
            }
        }
    }
}

/// What stands in place of an empty list: why it is empty, and what to do next.
pub(crate) fn empty(icon: Icon, title: &str, advice: &str, next: Markup) -> Markup {
    html! { .empty { (icon) h2 { (title) } p { (advice) } (next) } }
}

pub(crate) fn notice(tone: &str, icon: Icon, body: impl Render) -> Markup {
    html! { div class={ "notice " (tone) } { (icon) div { (body) } } }
}

/// Why a form was refused, if it was.
pub(crate) fn refusal(problem: Option<&Problem>) -> Markup {
    html! { @if let Some(problem) = problem { div role="alert" { (notice("bad", Icon::Cross, &problem.message)) } } }
}

/// Text to copy.
pub(crate) fn command(text: &str) -> Markup {
    html! {
        .command { pre { (text) } button.button.small type="button" data-copy data-needs-script hidden { "Copy" } }
    }
}

/// One row of a `dl.facts`, if there is something to say.
pub(crate) fn fact(name: &str, value: Option<impl Render>) -> Markup {
    html! { @if let Some(value) = value { dt { (name) } dd { (value) } } }
}

/// An address that a scanner or a user gave. Only a web address becomes a link.
pub(crate) fn outside_link(address: &str) -> Markup {
    let web = url::Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    html! {
        @match web {
            Some(url) => a.link href=(url) rel="noopener noreferrer nofollow" target="_blank" { (address) },
            None => span { (address) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::outside_link;

    #[test]
    fn only_a_web_address_is_a_link() {
        assert!(outside_link("HTTPS://example.com/a").0.contains(r#"href="https://example.com/a""#));
        for address in
            ["javascript:alert(1)", " JaVa\tScRiPt:alert(1)", "data:text/html,x", "//example.com", "/console"]
        {
            assert!(!outside_link(address).0.contains("href"), "{address}");
        }
    }
}
