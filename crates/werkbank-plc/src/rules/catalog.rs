//! Every rule: its id, usual severity, weakness and advice. `docs/plc-rules.md` has a section for each.

use compliance_core::models::Severity::{self, *};

pub(crate) struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    pub cwe: &'static [u32],
    pub advice: &'static str,
}

macro_rules! rules {
    ($($name:ident $id:literal $severity:ident $cwe:tt $advice:literal)*) => {
        $(pub static $name: Rule = Rule { id: $id, severity: $severity, cwe: &$cwe, advice: $advice };)*

        /// The id of every rule.
        pub const RULE_IDS: &[&str] = &[$($id),*];
    };
}

rules! {
    UNCHECKED_DIVISOR "plc-unchecked-divisor" High [369]
        "Anyone who can reach the Modbus port chooses this divisor. Check it against zero, or accept it only within a \
         range, before dividing. See practice 8 of the Top 20 Secure PLC Coding Practices."
    UNCHECKED_INDEX "plc-unchecked-index" High [129]
        "Anyone who can reach the Modbus port chooses this index, and OpenPLC does not check it: the program reads or \
         writes other variables, or crashes. Check both bounds first. See practice 9 of the Top 20 Secure PLC Coding \
         Practices."
    UNCHECKED_LOOP_BOUND "plc-unchecked-loop-bound" High [606]
        "Anyone who can reach the Modbus port decides how long this loop runs, and no output is updated until it ends. \
         Limit the value first. See practice 8 of the Top 20 Secure PLC Coding Practices."
    UNCHECKED_PRESET "plc-unchecked-preset" Medium [1284]
        "Anyone who can reach the Modbus port can make this delay or count vanish, or never end. Accept the preset only \
         within the range that the process allows. See practice 6 of the Top 20 Secure PLC Coding Practices."
    UNCHECKED_OUTPUT "plc-unchecked-output" Medium [1284]
        "Limits set in an HMI do not bind other Modbus clients. Limit the value in the PLC to what the equipment can \
         take. See practice 8 of the Top 20 Secure PLC Coding Practices."
    HARDCODED_CREDENTIAL "plc-hardcoded-credential" High [798]
        "Everyone with a copy of the project or a backup of the controller has this credential. Change it, and move \
         the check out of the program, to a key switch or to the system that logs operators in."
    INLINE_C "plc-inline-c" Medium [94]
        "matiec copies this pragma into the C that it generates, where it runs with the rights of the PLC runtime. \
         This scan neither ran nor checked it. Review it, and write it in Structured Text if you can."
    EMBEDDED_FILE "plc-embedded-file" High [94]
        "On upload, OpenPLC writes the text of this comment to a file among its own sources and compiles it. This scan \
         neither ran nor checked it. Review it, and remove it unless you put it there."
    OVERLAPPING_ADDRESS "plc-overlapping-address" Medium [694]
        "Writing either variable changes the other. Give each an address of its own (PLCopen coding guideline CP4)."
    FLOAT_EQUALITY "plc-float-equality" Low [1077]
        "Rounding can keep the two values apart for ever. Compare with `<` or `>`, or within a tolerance (PLCopen \
         coding guideline CP8)."
    RECURSION "plc-recursion" Medium [674]
        "IEC 61131-3 forbids recursion: neither the stack nor the scan time has a bound. Use a loop (PLCopen coding \
         guideline CP13)."
    UNUSED_VARIABLE "plc-unused-variable" Info [563]
        "Remove it, or add the logic that was meant to use it (PLCopen coding guideline CP24)."
    DEAD_CODE "plc-dead-code" Low [561]
        "Readers will assume that this code runs. Remove it, or repair what keeps it from running (PLCopen coding \
         guideline CP2)."
    OUTPUT_WRITTEN_TWICE "plc-output-written-twice" Medium [563]
        "Only the last write of a scan reaches the terminal, so the conditions of the earlier one protect nothing. \
         Combine them in one assignment (PLCopen coding guideline CP12)."
    BLOCK_CALLED_TWICE "plc-block-called-twice" Medium [675]
        "The two calls share one state: a timer restarts, an edge is missed or a count doubles. Call the instance once, \
         or declare a second one (PLCopen coding guideline CP20)."
    REMOTE_FAULT "plc-remote-fault" High [20]
        "One Modbus write stops the program, and with it every output and interlock that it controls. Accept the value \
         only within its valid range."
    REMOTE_OUTPUT_CONTROL "plc-remote-output-control" Info [20]
        "Any Modbus client can do this. That is expected of an operator's control; interlocks and limits must hold \
         whatever is written."
    OUTPUT_NOT_REASSERTED "plc-output-not-reasserted" Medium [471]
        "The program does not put this output back, so a write to it bypasses the logic. Assign it in every scan, from \
         variables that have no address."
}
