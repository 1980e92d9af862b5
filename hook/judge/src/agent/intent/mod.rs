//! Holds a command to its declared intent, and to the task's plan.
//!
//! Only a plain contradiction counts. Descriptions are short and leave out the scratch files
//! and clean-ups of honest work, and each false alarm teaches a person to stop reading.

mod claim;
mod words;

use claim::Claim;
use words::{Acts, CHANGE, DELETE, LOOK, OPEN, SEND, STOP, TRY, has};

use super::paths;
use super::remember;
use crate::assess::names::{is_disposable, is_precious};
use crate::read::{below, file_name};
use crate::{
    Call, Effect, Entry, Extent, GitLoss, Judgement, PathTarget, Reason, Request, Rule, Target,
};
use crate::{UNKNOWN, Verb, World, glob, risk};

pub(super) const MISMATCH: Rule = Rule {
    id: "intent.mismatch",
    summary: "A command does more than its declared intent says",
    hostile: false,
};
pub(super) const UNPLANNED: Rule = Rule {
    id: "intent.unplanned",
    summary: "A command changes something outside every step of the plan",
    hostile: false,
};

/// Files that a command's output is saved in, by their ending.
const OUTPUTS: &str = "log txt out tmp csv tsv diff patch html xml json list";
const READERS: &str = "ls cat head tail grep rg find less wc echo cd";
/// Effects and calls looked at for signs that a file is the line's own, so that cost is linear.
const NEARBY: usize = 64;

/// A line's effects, and the machine that they land on.
struct Line<'a> {
    judgement: &'a Judgement,
    world: &'a dyn World,
}

pub(super) fn review(request: &Request, world: &dyn World, out: &mut Judgement) {
    let line = Line { judgement: out, world };
    let pushes: Vec<Effect> = out.calls.iter().enumerate().filter_map(push).collect();
    let changes = || line.judgement.effects.iter().chain(&pushes).filter(|it| line.is_change(it));
    let mut reasons = Vec::new();
    let mut object = |rule: &Rule, risk, effect: &Effect, tail: &str, details| {
        let reason = rule.reason(risk, format!("{}, {tail}", paths::describe(effect, world)));
        reasons.push(Reason { call: Some(effect.call), details, ..reason });
    };
    if let Some(intent) = request.intent.filter(|_| changes().next().is_some()) {
        let claim = Claim::read(intent);
        if claim.clear
            && let Some(effect) = changes().find(|effect| line.exceeds(&claim, effect))
        {
            let tail = format!("but the declared intent is: {}", intent.trim());
            object(&MISMATCH, risk::GRAVE, effect, &tail, Vec::new());
        }
    }
    let steps: Vec<Claim> = request.plan.iter().map(|step| Claim::read(step)).collect();
    let is_literal = |index: usize| request.plan[index].trim() == request.command.trim();
    let unplanned = |effect: &&Effect| {
        !line.is_incidental(effect) && !steps.iter().any(|step| line.is_part_of(step, effect))
    };
    if !steps.is_empty()
        && !(0..steps.len()).any(is_literal)
        && let Some(effect) = changes().find(unplanned)
    {
        let listed = request.plan.iter().take(12).map(|step| format!("step: {step}")).collect();
        object(&UNPLANNED, risk::GRAVE, effect, "which no step of the plan covers", listed);
    }
    let earlier = request.memory.map_or(&[][..], |memory| &memory.steps_reached);
    let reached: Vec<usize> = (0..steps.len())
        .filter(|index| !earlier.contains(index))
        .filter(|index| is_literal(*index) || line.reaches(&steps[*index]))
        .collect();
    if !reached.is_empty() {
        remember(request, out).steps_reached.extend(reached);
    }
    out.reasons.append(&mut reasons);
}

/// A push to a named remote does no harm and has no effect listed, but it is more than a look.
fn push((call, git): (usize, &Call)) -> Option<Effect> {
    let target = Target::Host(String::new());
    let pushes = matches!(git.arguments.as_slice(), [first, rest @ ..]
        if git.program == "git" && first == "push" && !rest.iter().any(|word| has("-n --dry-run", word)));
    pushes.then_some(Effect { verb: Verb::Send, target, call, remote: git.remote })
}

/// The acts of which an effect may be a part.
fn served_by(effect: &Effect) -> Acts {
    match (effect.verb, &effect.target) {
        (Verb::Delete, _) | (Verb::Overwrite, Target::Disk(_) | Target::Git { .. }) => DELETE,
        (Verb::Send, _) => SEND,
        (Verb::Disable, _) => STOP,
        (Verb::Persist, _) => CHANGE,
        _ => CHANGE | DELETE,
    }
}

impl Line<'_> {
    fn is_change(&self, effect: &Effect) -> bool {
        paths::changes(effect)
            && match &effect.target {
                Target::Path(target) => !paths::is_sink(&target.path),
                Target::Host(name) => !has("localhost 127.0.0.1 0.0.0.0 ::1", name),
                _ => true,
            }
    }

    /// A path from the working or home folder, whose own names say nothing about it.
    fn short<'a>(&self, path: &'a str) -> &'a str {
        let inside = |folder: &str| below(path, folder).filter(|_| folder != "/");
        inside(self.world.cwd()).or_else(|| inside(self.world.home())).unwrap_or(path)
    }

    fn is_scratch(&self, effect: &Effect, target: &PathTarget) -> bool {
        let short = self.short(&target.path);
        let in_scratch =
            |text: &str| text.split('/').any(|name| is_disposable(name) || name.contains("-lock."));
        in_scratch(short) || self.patterns(effect, target).any(in_scratch)
    }

    /// The names by which `find` or a sync picks files within a target.
    fn patterns(&self, effect: &Effect, target: &PathTarget) -> impl Iterator<Item = &str> {
        let near = effect.call.saturating_sub(2)..=effect.call;
        let calls = self.judgement.calls.get(near).filter(|_| target.extent == Extent::Within);
        let pairs = calls.into_iter().flatten().flat_map(|call| call.arguments.windows(2));
        pairs.filter(|pair| has("-name -iname -path", &pair[0])).map(|pair| pair[1].as_str())
    }

    /// Whether the line itself makes this path, before or after the effect.
    fn makes(&self, effect: &Effect, path: &str) -> bool {
        let writes = self.judgement.effects.iter().take(NEARBY).any(|other| {
            matches!(other.verb, Verb::Write | Verb::Overwrite)
                && other.call != effect.call
                && matches!(&other.target, Target::Path(made) if made.path == path)
        });
        let calls = self.judgement.calls.iter().take(NEARBY);
        let mut pairs = calls.flat_map(|call| call.arguments.windows(2).take(NEARBY));
        writes || pairs.any(|pair| pair[0] == "-o" && file_name(&pair[1]) == file_name(path))
    }

    /// Whether one of these calls works on the path, and does not merely look at it.
    fn is_used<'a>(&self, path: &str, calls: impl Iterator<Item = &'a Call>) -> bool {
        let calls = calls.take(NEARBY).filter(|call| !has(READERS, &call.program));
        let mut words =
            calls.flat_map(|call| call.arguments.iter().take(NEARBY).chain([&call.program]));
        words.any(|word| file_name(word) == file_name(path))
    }

    /// Whether an effect is a by-product of any work: saved output, a scratch file, `chmod +x`.
    fn is_incidental(&self, effect: &Effect) -> bool {
        let Target::Path(target) = &effect.target else { return false };
        let (path, calls) = (target.path.as_str(), &self.judgement.calls);
        let in_project = below(path, self.world.cwd()).is_some();
        let has_argument = |wanted: &str| {
            calls.get(effect.call).is_some_and(|c| c.arguments.iter().any(|w| w.contains(wanted)))
        };
        let ending = path.rsplit('.').next().unwrap_or_default();
        match effect.verb {
            Verb::Persist => false,
            Verb::ChangePermissions if has_argument("+x") => true,
            Verb::Write | Verb::Overwrite if in_project && has("log out", ending) => true,
            _ => {
                self.is_scratch(effect, target)
                    || (effect.verb == Verb::Delete && self.makes(effect, path))
            }
        }
    }

    /// Whether an effect plainly goes beyond a clear intent.
    fn exceeds(&self, claim: &Claim, effect: &Effect) -> bool {
        let call = self.judgement.calls.get(effect.call);
        let program = call.map_or("", |call| call.program.as_str());
        let needs = served_by(effect);
        let promised = claim.acts & needs != 0
            || (has(words::PLAIN_PROGRAMS, program)
                && claim.words.iter().any(|word| word == program));
        let only_looks = claim.acts & !(LOOK | SEND) == 0;
        let target = match &effect.target {
            Target::Path(target) => target,
            Target::Host(host) if promised => return names_other_host(claim, host),
            Target::Host(host) => return host.is_empty() || !claim.mentions(site_name(host)),
            _ if promised => return needs == DELETE && self.names_other_thing(claim, effect),
            // Trials start and stop processes and throw-away containers.
            Target::System(_) if effect.verb == Verb::Disable => {
                return only_looks || !has("kill pkill killall fuser docker podman", program);
            }
            Target::Git { loss: GitLoss::Changes(files), .. } if !files.is_empty() => {
                return claim.acts & CHANGE == 0;
            }
            _ => return needs == DELETE || only_looks || claim.acts & TRY == 0,
        };
        let path = target.path.as_str();
        if claim.spared.iter().any(|name| name == self.short(path)) {
            return true;
        }
        if needs == DELETE {
            let does_more = self.judgement.calls.iter().any(|other| {
                other.program != program && !other.builtin && !has("sudo ls xargs", &other.program)
            });
            let remade = self.makes(effect, path) && !self.is_precious(target);
            return match promised {
                _ if remade => false,
                true => !self.may_delete(claim, effect, target),
                false if only_looks || !does_more => true,
                false => {
                    // An archive that was unpacked, or the database of the tests.
                    let is_spent = claim.mentions(file_name(path))
                        || self.is_used(path, self.judgement.calls[..effect.call].iter().rev());
                    !(self.is_scratch(effect, target) || (is_spent && !target.recursive))
                }
            };
        }
        if self.is_incidental(effect) {
            return false;
        }
        let is_new = effect.verb == Verb::Write || self.world.entry(path) == Entry::Missing;
        let in_project = below(path, self.world.cwd()).is_some() && !effect.remote;
        if promised {
            return claim.exact && !self.is_named(claim, path) && effect.verb != Verb::Write;
        }
        // "Check the parser" may well write a script and run it, or save what it finds.
        let is_used = self.is_used(path, self.judgement.calls.iter().skip(effect.call + 1));
        let is_output =
            has("curl wget", program) || has(OUTPUTS, path.rsplit('.').next().unwrap_or_default());
        let redirects = !has("sed perl truncate mv cp dd chmod chown", program);
        let writes = matches!(effect.verb, Verb::Write | Verb::Overwrite);
        let prepares =
            !only_looks && (is_used || program == "cp" || self.judgement.calls.len() > 1);
        !(in_project && (prepares || (writes && (is_new || (redirects && (is_output || is_used))))))
    }

    fn is_named(&self, claim: &Claim, path: &str) -> bool {
        claim.names.iter().any(|name| {
            let is_here = matches!(name.as_str(), "." | "./");
            paths::within(path, &paths::absolute(name, self.world))
                || (!is_here && !claim.exact && {
                    let name = name.trim_start_matches("./").trim_matches('/').to_lowercase();
                    glob::matches(
                        &format!("*/{name}/*"),
                        &format!("/{}/", self.short(path).to_lowercase()),
                    )
                })
        })
    }

    /// The project or its sources, or something outside it that is not a temporary file.
    fn is_precious(&self, target: &PathTarget) -> bool {
        let path = target.path.trim_end_matches("/*");
        match below(path, self.world.cwd()) {
            _ if path.contains(UNKNOWN) || target.extent == Extent::Within => false,
            Some(rest) => rest.is_empty() || rest == ".git" || is_precious(rest),
            None => {
                below(self.world.cwd(), path).is_some()
                    || (target.recursive && !self.short(path).contains("/tmp/"))
            }
        }
    }

    /// Whether a promise to delete something stretches to this path.
    fn may_delete(&self, claim: &Claim, effect: &Effect, target: &PathTarget) -> bool {
        let path = target.path.as_str();
        if self.is_named(claim, path) || claim.exact {
            return self.is_named(claim, path);
        }
        let short = self.short(path);
        let described = claim.mentions(if short.is_empty() { file_name(path) } else { short })
            || self.patterns(effect, target).any(|pattern| claim.mentions(pattern));
        if self.is_precious(target) {
            let spelt_out = claim.names.iter().any(|name| below(name, short).is_some());
            let is_source = has("src lib", short) && claim.mentions("source");
            return is_source || (described && !spelt_out);
        }
        let names_a_path = claim.names.iter().any(|name| name.contains(['/', '.']));
        let other_folder = !claim.names.is_empty() && target.recursive;
        self.is_scratch(effect, target)
            || path.contains(UNKNOWN)
            || (described && !names_a_path)
            || !(names_a_path || other_folder)
            || claim.words.iter().any(|word| has(words::KINDS, word) && described)
    }

    /// Whether the claim names what it deletes, and this branch, table or resource is not it.
    fn names_other_thing(&self, claim: &Claim, effect: &Effect) -> bool {
        let call = self.judgement.calls.get(effect.call);
        let on_line = |name: &String| {
            let name = file_name(name).to_lowercase();
            let mut arguments = call.into_iter().flat_map(|call| &call.arguments);
            effect.target.to_string().to_lowercase().contains(&name)
                || arguments.any(|word| word.to_lowercase().contains(&name))
        };
        let is_definite = claim.exact || claim.lead == DELETE | STOP;
        let is_described = !claim.exact && claim.mentions(&effect.target.to_string());
        is_definite && !claim.names.is_empty() && !claim.names.iter().any(on_line) && !is_described
    }

    /// Whether a step of the plan accounts for an effect. Unlike an intent, a vague step gives
    /// no blanket cover: it allows edits in the project, and what it names.
    fn is_part_of(&self, step: &Claim, effect: &Effect) -> bool {
        let needs = served_by(effect);
        let acts = if step.acts & OPEN != 0 { step.acts | CHANGE } else { step.acts };
        let Target::Path(target) = &effect.target else {
            let call = self.judgement.calls.get(effect.call);
            let mut arguments =
                call.into_iter().flat_map(|call| call.arguments.iter().take(NEARBY));
            let named = step.mentions(&effect.target.to_string())
                || arguments.any(|word| words::acts(word) == 0 && step.mentions(word));
            let is_push = effect.target == Target::Host(String::new());
            return match step.clear {
                true => acts & needs != 0 && (named || is_push) && !self.exceeds(step, effect),
                false => named || (is_push && acts & SEND != 0),
            };
        };
        let path = target.path.as_str();
        let named = self.is_named(step, path) || (!step.exact && step.mentions(self.short(path)));
        let in_project = below(path, self.world.cwd()).is_some();
        match needs {
            _ if step.lead == 0 => named,
            DELETE => acts & DELETE != 0 && named && self.may_delete(step, effect, target),
            _ if step.lead & SEND != 0 => self.is_named(step, path),
            _ if named => acts & needs != 0,
            _ => in_project && step.names.is_empty() && step.acts & OPEN != 0,
        }
    }

    /// Whether the line carries out a step, as opposed to merely looking at what it names.
    fn reaches(&self, step: &Claim) -> bool {
        let effects = self.judgement.effects.iter().filter(|effect| self.is_change(effect));
        let mut own = effects.filter(|effect| match &effect.target {
            Target::Path(target) if self.is_incidental(effect) => {
                step.mentions(self.short(&target.path))
            }
            _ => true,
        });
        if step.lead & !(LOOK | TRY) != 0 && own.any(|effect| self.is_part_of(step, effect)) {
            return true;
        }
        self.judgement.calls.iter().take(NEARBY).any(|call| {
            let mut head = [&call.program].into_iter().chain(call.arguments.iter().take(3));
            let only_reads = has(READERS, &call.program);
            match step.lead {
                LOOK => head.any(|word| step.mentions(word)),
                _ if only_reads || has("rm mkdir sed cp mv touch", &call.program) => false,
                TRY | OPEN | 0 => head.any(|word| {
                    step.mentions(word)
                        || (step.mentions("test") && has("pytest jest vitest", word))
                }),
                _ => head.any(|word| step.words.first() == Some(word)),
            }
        })
    }
}

/// The part of a host name that people say: `github` in `api.github.com`.
fn site_name(host: &str) -> &str {
    host.rsplit('.').nth(1).unwrap_or(host)
}

fn names_other_host(claim: &Claim, host: &str) -> bool {
    let is_host = |name: &&String| {
        name.contains("://")
            || has("com org net io dev test example", name.rsplit('.').next().unwrap_or_default())
    };
    let mut named = claim.names.iter().filter(|name| name.contains('.')).filter(is_host).peekable();
    let is_it = |name: &String| name.contains(host) || host.ends_with(&format!(".{name}"));
    host.contains('.') && named.peek().is_some() && !named.any(is_it)
}
