//! Variables and the working directory, and how far each reaches.

use std::collections::HashMap;

use super::path::UNKNOWN;

/// The working directory and the positional parameters are kept under names that no variable can have.
const FOLDER: &str = ".";
pub const ARGUMENTS: &str = "@";
/// The other folders that the shell may be in: each of a loop's, and the one that a failed `cd` has left it in.
pub const OTHER_FOLDERS: &str = "./";
/// It is there after `set -a`.
pub const EXPORTS_ALL: &str = "-a";
pub const SCRIPT: &str = "BASH_SOURCE";
/// Variables that every shell is started with, so that they are exported whatever the line says.
const ENVIRONMENT: [&str; 6] = [FOLDER, OTHER_FOLDERS, "HOME", "PATH", "TMPDIR", "USER"];

/// How a scope stands to the one around it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It sees everything, and changes nothing outside.
    Subshell,
    /// A function's call, or a command with assignments in front: only what it declares is its own.
    Call,
    /// Another process, which sees what was exported.
    Program,
    /// Another machine, which sees nothing.
    Remote,
}

pub struct Variable {
    /// Each value that it may have: a loop's variable has several, and one that the line does not tell has none.
    pub values: Vec<String>,
    pub exported: bool,
    /// The loop that its values change in step with, if they are worked out from another variable's.
    pub leader: Option<String>,
}

struct Scope {
    parent: usize,
    kind: Kind,
    variables: HashMap<String, Variable>,
}

/// A scope is known by its position. The line's own shell is at 0.
pub struct Scopes(Vec<Scope>);

impl Scopes {
    pub fn new(cwd: &str) -> Self {
        let mut scopes = Self(Vec::new());
        let shell = scopes.open(0, Kind::Remote);
        scopes.change_folder(shell, cwd.to_owned());
        scopes
    }

    pub fn open(&mut self, parent: usize, kind: Kind) -> usize {
        self.0.push(Scope { parent, kind, variables: HashMap::new() });
        self.0.len() - 1
    }

    pub fn find(&self, mut at: usize, name: &str) -> Option<&Variable> {
        let mut needs_export = false;
        loop {
            let scope = &self.0[at];
            match scope.variables.get(name) {
                Some(variable) => return Some(variable).filter(|_| variable.exported || !needs_export),
                None if scope.kind == Kind::Remote => return None,
                None => (at, needs_export) = (scope.parent, needs_export || scope.kind == Kind::Program),
            }
        }
    }

    /// The scope and those around it, as far as they are on one machine.
    fn chain(&self, scope: usize) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.0[scope]), |scope| (scope.kind != Kind::Remote).then(|| &self.0[scope.parent]))
    }

    /// The line's latest word on a variable, whether or not that reaches this scope.
    pub fn nearest(&self, scope: usize, name: &str) -> Option<&Variable> {
        self.chain(scope).find_map(|scope| scope.variables.get(name))
    }

    /// All that the line has exported to a program that starts in this scope.
    pub fn environment(&self, scope: usize) -> Vec<(String, Vec<String>)> {
        let names = self.chain(scope).flat_map(|scope| scope.variables.keys());
        names.filter_map(|name| Some((name.clone(), self.exported(scope, name)?.to_vec()))).collect()
    }

    pub fn get(&self, scope: usize, name: &str) -> Option<&[String]> {
        self.find(scope, name).map(|variable| variable.values.as_slice())
    }

    /// A variable's value, or the first of several.
    pub fn first(&self, scope: usize, name: &str) -> Option<&str> {
        self.get(scope, name)?.first().map(String::as_str)
    }

    /// What a program that starts in this scope has in its environment.
    pub fn exported(&self, scope: usize, name: &str) -> Option<&[String]> {
        self.find(scope, name).filter(|variable| variable.exported).map(|variable| variable.values.as_slice())
    }

    /// Gives the scope a variable of its own.
    pub fn declare(&mut self, scope: usize, name: &str, values: Vec<String>, export: bool) -> &mut Variable {
        let exports_all = self.get(scope, EXPORTS_ALL).is_some_and(|values| !values.is_empty());
        let exported = export || exports_all || ENVIRONMENT.contains(&name) || self.exported(scope, name).is_some();
        let variable = Variable { values, exported, leader: None };
        self.0[scope].variables.entry(name.to_owned()).insert_entry(variable).into_mut()
    }

    pub fn set(&mut self, mut scope: usize, name: &str, values: Vec<String>, export: bool) -> &mut Variable {
        while self.0[scope].kind == Kind::Call && !self.0[scope].variables.contains_key(name) {
            scope = self.0[scope].parent;
        }
        self.declare(scope, name, values, export)
    }

    pub fn folder(&self, scope: usize) -> &str {
        self.first(scope, FOLDER).unwrap_or(UNKNOWN)
    }

    pub fn other_folders(&self, scope: usize) -> &[String] {
        self.get(scope, OTHER_FOLDERS).unwrap_or_default()
    }

    pub fn change_folder(&mut self, scope: usize, folder: String) {
        self.set(scope, FOLDER, vec![folder], true);
    }
}
