//! `completions` and `manual`, both made from the definition of the command line.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;

use super::Cli;
use crate::system;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rtk-like completions bash > ~/.local/share/bash-completion/completions/rtk-like")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        // The generator panics on a failed write, and a closed pipe has to be quiet.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), system::own_name(), &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rtk-like manual | man -l -")]
pub struct Manual {}

impl Manual {
    pub fn run(self) -> Result<ExitCode> {
        let mut cli = Cli::command().disable_help_subcommand(true);
        cli.build();
        let mut page = Vec::new();
        let top = Man::new(cli.clone());
        top.render_title(&mut page)?;
        top.render_name_section(&mut page)?;
        top.render_synopsis_section(&mut page)?;
        writeln!(page, ".br\n\\fB{}\\fR \\fIPROGRAM\\fR [\\fIARGS\\fR]...", system::own_name())?;
        let mut examples = Vec::new();
        top.render_extra_section(&mut examples)?;
        page.extend(String::from_utf8_lossy(&examples).replace(".SH EXTRA\nExamples:", ".SH EXAMPLES").bytes());
        describe_subcommands(&cli, &mut page)?;
        io::stdout().write_all(&page)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// One page for all of them, each as a section, in place of links to pages that would have to be installed too.
fn describe_subcommands(parent: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands() {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        man.render_description_section(&mut section)?;
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        writeln!(page, ".SH \"{}\"", command.get_bin_name().unwrap_or_default().to_uppercase())?;
        page.extend(String::from_utf8_lossy(&section).replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ").bytes());
        describe_subcommands(command, page)?;
    }
    Ok(())
}
