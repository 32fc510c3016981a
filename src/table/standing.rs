//! Which rules are in force, and which layer may undo which.

use std::collections::HashMap;

use super::Table;
use super::arguments::{Arguments, program_name};
use super::builtin::{Builtin, Wanted};
use super::glob::lower;
use super::layers::{Layer, Source};
use super::pattern::Glob;
use super::schema::{Action, Entry, Rule};

/// A rule, and the layer that it comes from.
#[derive(Clone, Copy, Debug)]
pub struct Layered<'a> {
    pub rule: &'a Rule,
    pub layer: Layer,
    /// The system's layer has asked for it, by holding it or by switching its pack on.
    pub pinned: bool,
}

impl Layered<'_> {
    /// Only the system can undo what the system has asked for, and a project's policy answers to no user file.
    pub fn answers_to(&self, layer: Layer) -> bool {
        let by_project = matches!(self.layer, Layer::Project | Layer::Untrusted) && self.rule.action.is_policy();
        match layer {
            Layer::System => true,
            Layer::Project => !self.pinned,
            Layer::User => !self.pinned && !by_project,
            Layer::BuiltIn => !self.pinned && self.layer == Layer::BuiltIn,
            Layer::Untrusted => false,
        }
    }
}

/// A file's position among the sources, and a rule's in the file.
type Position = (usize, usize);

/// Finds the files' rules by program and by id, so that many rules cost a command no more than a few.
#[derive(Default)]
pub(super) struct Index {
    by_program: HashMap<String, Vec<Position>>,
    /// Those whose program is a glob.
    loose: Vec<Position>,
    /// For an id, the files that have such a rule, and those that switch it off.
    holders: HashMap<String, Vec<usize>>,
    disablers: HashMap<String, Vec<usize>>,
    /// What the files' rules have asked for, so that a table without such rules does not pay for it.
    variables: Vec<String>,
    has_targets: bool,
    has_replacements: bool,
}

impl Index {
    pub fn new(sources: &[Source]) -> Self {
        let mut index = Self::default();
        for (rank, Source { file, .. }) in sources.iter().enumerate() {
            file.disable.iter().for_each(|id| index.disablers.entry(id.clone()).or_default().push(rank));
            for (at, rule) in file.rule.iter().enumerate() {
                index.variables.extend(rule.env.keys().cloned());
                index.has_targets |= rule.target.is_some();
                index.has_replacements |= rule.action == Action::Replace;
                index.holders.entry(rule.id.clone()).or_default().push(rank);
                for name in rule.patterns.programs().flat_map(Glob::alternatives) {
                    if name.contains(['*', '?', '[', '\\']) || rule.unknown_programs {
                        index.loose.push((rank, at));
                    }
                    index.by_program.entry(program_name(name).to_ascii_lowercase()).or_default().push((rank, at));
                }
            }
        }
        index.variables.sort_unstable();
        index.variables.dedup();
        index
    }
}

impl Table {
    /// Whether a layer has switched off the rule or format with this id.
    pub fn is_off(&self, id: &str) -> bool {
        self.index.disablers.contains_key(id)
    }

    /// The names in the `env` of any rule. No built-in rule has this key, nor `target`, nor replaces.
    pub fn variables_of_rules(&self) -> &[String] {
        &self.index.variables
    }

    pub fn has_rules_about_targets(&self) -> bool {
        self.index.has_targets
    }

    pub fn has_rules_that_replace(&self) -> bool {
        self.index.has_replacements
    }

    /// The rules in force that may apply to a command, strongest layer first.
    pub fn rules(&self, arguments: &Arguments, touches_paths: bool) -> Vec<Layered<'_>> {
        let named = arguments.names().into_iter().filter_map(|name| self.index.by_program.get(&*lower(name))).flatten();
        let mut positions: Vec<Position> = named.chain(&self.index.loose).copied().collect();
        positions.sort_unstable();
        positions.dedup();
        let for_unknown = !arguments.operands.is_empty() && !self.knows(arguments.program());
        self.in_force(positions, self.builtin.rules(arguments, Wanted { path_rules: touches_paths, for_unknown }))
    }

    /// Every rule in force.
    pub fn all_rules(&self) -> Vec<Layered<'_>> {
        let in_file = |(rank, source): (usize, &Source)| (0..source.file.rule.len()).map(move |at| (rank, at));
        self.in_force(self.sources().iter().enumerate().flat_map(in_file).collect(), self.builtin.all())
    }

    /// Whether the built-in table, or a `[[tool]]` of any file, is about this program.
    pub fn knows(&self, program: &str) -> bool {
        let mut tools = self.sources().iter().flat_map(|source| &source.file.tool);
        Builtin::names(program) || tools.any(|tool| tool.name.matches_caseless(program))
    }

    fn in_force<'a>(&'a self, positions: Vec<Position>, entries: impl Iterator<Item = &'a Entry>) -> Vec<Layered<'a>> {
        let of_a_file = |(rank, at): Position| {
            let Source { layer, file, .. } = &self.sources()[rank];
            self.standing(&file.rule[at], *layer, rank, file.pack.as_deref(), file.opt_in)
        };
        let mut rules: Vec<_> = positions.into_iter().filter_map(of_a_file).collect();
        for entry in entries {
            let Entry::Rule { rule, pack, opt_in } = entry else { continue };
            if let Some(rule) = self.standing(rule, Layer::BuiltIn, self.sources().len(), pack.as_deref(), *opt_in) {
                rules.push(rule);
            } else if let Some(at) = rules.iter().position(|stronger| stronger.rule.id == rule.id) {
                // An override takes the place of its original, behind the rules that keep exact formats.
                rules[at..].rotate_left(1);
            }
        }
        // What has to stay as it is for every program does so for a user's programs too.
        let universal =
            |rule: &Rule| rule.action == Action::Keep && rule.patterns.0[0].program.alternatives().eq(["*"]);
        rules.sort_by_key(|met| !(met.layer == Layer::BuiltIn && universal(met.rule)));
        rules
    }

    /// `None` if the rule is off. `rank` is the position of its file among the sources; the built-in table comes last.
    fn standing<'a>(
        &self,
        rule: &'a Rule,
        layer: Layer,
        rank: usize,
        pack: Option<&str>,
        opt_in: bool,
    ) -> Option<Layered<'a>> {
        let switch = |source: &Source| Some((source.layer, *source.file.packs.get(pack?)?));
        let pinned = layer == Layer::System || self.sources().iter().find_map(switch) == Some((Layer::System, true));
        let layered = Layered { rule, layer, pinned };
        // All that is left of an untrusted file's switches is those that switch on.
        let counts = |source: &&Source| source.layer == Layer::Untrusted || layered.answers_to(source.layer);
        let pack_on = self.sources().iter().filter(counts).find_map(switch).map_or(!opt_in, |(_, on)| on);
        (pack_on && !self.undoes(layered, rank)).then_some(layered)
    }

    /// Whether a file that the rule answers to switches its id off, or comes before `rank` and has a rule with that id.
    fn undoes(&self, rule: Layered, rank: usize) -> bool {
        let id = &rule.rule.id;
        let holders = self.index.holders.get(id).into_iter().flatten().filter(|&&at| at < rank);
        let mut files = holders.chain(self.index.disablers.get(id).into_iter().flatten());
        files.any(|&at| rule.answers_to(self.sources()[at].layer))
    }
}
