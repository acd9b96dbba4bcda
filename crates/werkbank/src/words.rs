//! The models' fixed words as flag values, so that help and shell completion list them.

use std::{fmt::Display, str::FromStr};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// Takes each of `all`, with `-` for `_` too. Set `ignore_case` on the argument.
pub(crate) fn one_of<T>(all: &'static [T], word: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err: Display> + Send + Sync + 'static,
{
    let values = all.iter().map(|value| word(*value)).map(|word| {
        let with_dashes = word.contains('_').then(|| &*word.replace('_', "-").leak());
        PossibleValue::new(word).aliases(with_dashes)
    });
    PossibleValuesParser::new(values).try_map(|text| {
        text.parse::<T>().or_else(|_| text.replace('-', "_").parse()).map_err(|error| error.to_string())
    })
}
