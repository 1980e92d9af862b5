//! Plans that are saved to a file and carried out later.

use crate::facts::{Value, Writing};
use crate::walk::Walker;
use crate::walk::call::Cmd;

/// What a saved plan to destroy is taken to hold: the flag that would do the same.
const DESTROY: &str = "-destroy";

/// Applying a plan that this line made with `-destroy` is `apply -destroy`, without its question.
pub fn terraform<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Value {
    if cmd.word(0) == "plan" {
        cmd.values("-out")
            .iter()
            .for_each(|file| walker.write(file, Writing::Install, &Value::of(DESTROY)));
        return Value::default();
    }
    let destroys = |file: &&Value| {
        walker.data.written_to(&walker.resolve(file)).is_some_and(|it| it.is(DESTROY))
    };
    if !cmd.has(DESTROY) && cmd.operands().iter().any(destroys) {
        let arguments = [cmd.arguments(), &[Value::of(DESTROY)]].concat();
        let reading = cmd.reading.program.read(&arguments, false);
        walker.by_roles(&Cmd { reading: &reading, ..*cmd });
    }
    Value::default()
}
