//! Database clients, fed by flag, pipe, heredoc or file.

use crate::read::Reader;
use crate::read::invocation::{Invocation, listed};
use crate::read::value::Value;
use crate::{Target, Verb};

use super::{escapes, sql};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let by_flag = |flags: &str, valued: &str| {
        Value::joined(&cmd.options(valued).values(flags).collect::<Vec<_>>(), ";\n")
    };
    let (mut text, language): (Value, fn(&str) -> Vec<sql::Loss>) = match cmd.program {
        "psql" | "pgcli" | "usql" => (by_flag("c --command", "cdhpUvfo --command"), sql::sql),
        "mysql" | "mariadb" | "mycli" | "mysqlsh" | "cqlsh" | "cockroach" | "spark-sql"
        | "hive" | "trino" => (by_flag("e --execute", "ehuPDS --execute"), sql::sql),
        "clickhouse-client" | "clickhouse" | "sqlcmd" | "snowsql" => {
            (by_flag("qQ --query", "qQSUPdhu --query"), sql::sql)
        }
        "sqlite3" | "sqlite" | "duckdb" | "litecli" => {
            let options = cmd.options("-cmd -separator -init c");
            if options.has("-readonly") {
                return Some(Value::default());
            }
            let given: Vec<Value> = cmd.options("c -cmd").values("c -cmd").collect();
            (Value::joined(options.operands_from(1).iter().copied().chain(&given), ";\n"), sql::sql)
        }
        "cypher-shell" => (cmd.args.last().cloned().unwrap_or_default(), sql::sql),
        "redis-cli" | "valkey-cli" | "keydb-cli" => (
            Value::joined(cmd.leading("hpanus --user --pass --pattern --cacert").1, " "),
            sql::redis,
        ),
        "mongo" | "mongosh" => (by_flag("--eval", "--eval"), sql::mongo),
        _ => return None,
    };
    if text.contains("\\!")
        || text.contains(".shell")
        || text.contains(".system")
        || text.starts_with("system ")
    {
        escapes::check_arguments(reader, cmd);
    }
    for file in cmd.options("f --file").values("f --file") {
        text.text = format!("{};\n{}", text.text, reader.contents(&file).text);
    }
    text.text = format!("{}\n;\n{}", text.text, cmd.input.text);
    if reader.spend(text.len() * 16) {
        report(reader, cmd, language(&text));
    }
    Some(Value::default())
}

/// Any other tool whose name or subcommand speaks of a database may be handed a statement too.
pub(super) fn guess(reader: &mut Reader, cmd: &Invocation) {
    let is_sign = |word: &str| {
        let has = |sign| word.contains(sign);
        !has(" ")
            && (["sql", "query", "dbshell", "dbconsole", "execute"].into_iter().any(has)
                || listed("db shell beeline db2 snow", word))
    };
    let words = cmd.args.iter().take(8).map(|arg| arg.split('=').next().unwrap_or_default());
    if !words.chain([cmd.program]).any(is_sign)
        || listed("sqlfluff sqlformat sqlfmt sql-formatter sqlmap", cmd.program)
    {
        return;
    }
    for text in cmd.args.iter().chain([cmd.input]).filter(|text| text.contains(' ')) {
        let value = text.strip_prefix("--").and_then(|flag| flag.split_once('='));
        report(reader, cmd, sql::sql(value.map_or(text, |(_, value)| value)));
    }
}

pub(super) fn report(reader: &mut Reader, cmd: &Invocation, losses: Vec<sql::Loss>) {
    for loss in losses {
        reader.effect(Verb::Delete, Target::Database(loss.name.clone()));
        let reason = loss.rule.reason(loss.risk, format!("{} {}", loss.does, loss.name));
        reader.report_in_context(reason, cmd, None, &loss.name);
    }
}
