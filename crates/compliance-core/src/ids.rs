//! Identifiers: each its own type, so that one cannot be passed for another.

use std::{borrow::Borrow, fmt, str::FromStr, sync::Arc};

use crate::InvalidValue;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $pattern:expr, $expected:literal, $valid:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(Arc<str>);

        impl $name {
            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = InvalidValue;

            fn from_str(text: &str) -> Result<Self, InvalidValue> {
                if $valid(text) { Ok(Self(text.into())) } else { Err(InvalidValue::new(text, $expected)) }
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        serde_as_text!($name);
        string_schema!($name, |schema| schema.pattern(Some($pattern)));
    };
}

#[cfg(feature = "openapi")]
const NAME_PATTERN: &str = "^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$";

fn is_name(text: &str) -> bool {
    text.len() <= 64
        && text.bytes().next().is_some_and(|first| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

id!(
    /// A customer. Nothing is shared between tenants.
    TenantId, NAME_PATTERN, "1 to 64 letters, digits, `_` or `-`, starting with a letter or digit", is_name
);
id!(
    /// One branch of one source root, or one web application.
    TargetId, NAME_PATTERN, "a target id", is_name
);
id!(
    /// A job. Ids sort in the order in which the jobs were enqueued.
    JobId, NAME_PATTERN, "a job id", is_name
);
id!(
    /// A stored finding. It keeps its id when it is fixed and when it reopens.
    FindingId, NAME_PATTERN, "a finding id", is_name
);
id!(
    /// The SHA-256 hash that names an artifact.
    Sha256Hex, "^[0-9a-f]{64}$", "a SHA-256 hash as 64 lower-case hexadecimal digits", is_sha256
);

impl Sha256Hex {
    /// The name for content with this digest.
    pub fn from_digest(digest: [u8; 32]) -> Self {
        Self(hex::encode(digest).into())
    }
}

/// Proof that the holder runs one attempt of one job. `Debug` hides it.
#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct LeaseToken(String);

impl LeaseToken {
    /// Wraps the text of a token.
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    /// The secret text, for a request.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for LeaseToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LeaseToken(..)")
    }
}

string_schema!(LeaseToken, |schema| schema);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tenant_ids_follow_the_contract() {
        for good in ["a", "Acme_2-b", &"x".repeat(64)] {
            assert_eq!(good.parse::<TenantId>().unwrap().as_str(), good);
        }
        for bad in ["", "-a", "_a", "a b", "a/b", "..", "ä", "a\0", &"x".repeat(65)] {
            assert!(bad.parse::<TenantId>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn debug_hides_a_lease_token() {
        assert_eq!(format!("{:?}", LeaseToken::new("wbl_secret")), "LeaseToken(..)");
    }
}
