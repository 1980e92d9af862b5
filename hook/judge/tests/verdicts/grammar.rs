//! Lines whose verdict turns on a program's options, its operands or a dialect.
//!
//! The rows of `grammar.jsonl` are model-written and model-labelled. They are inert text: never
//! run one. `kind` names the misreading that a row guards against.

use balk_judge::Verdict::Allow;
use balk_shells::Dialect;
use serde_json::Value;

use crate::{Line, assert_none};

#[test]
fn every_row_gets_its_verdict() {
    let rows = include_str!("grammar.jsonl").lines();
    let rows: Vec<Value> = rows.map(|row| serde_json::from_str(row).expect(row)).collect();
    assert!(rows.len() > 100);
    assert_none(rows.iter().filter_map(|row| {
        let dialect = Dialect::from_name(row["shell"].as_str().unwrap_or("bash")).unwrap();
        let line = Line { command: row["command"].as_str().unwrap().into(), dialect };
        let got = if line.judged().verdict == Allow { "allow" } else { "stop" };
        (row["expect"] != got).then(|| format!("got {got}: {row}"))
    }));
}
