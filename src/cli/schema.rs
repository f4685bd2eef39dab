//! `review-gate schema`.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::config;
use crate::formats::findings::{self, Form};
use crate::formats::outcome;
use crate::formats::panel::ReplyKind;
use crate::model::{Builtin, Format, Gate, Round};
use crate::output::json_v1::Report;
use crate::system::console;
use crate::text::Dialect;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum)]
    name: Name,
    /// Only this gate's verdicts
    #[arg(long, value_parser = super::gate)]
    gate: Option<Gate>,
    /// Only this round's findings [default: any round's; with --portable, those of initial]
    #[arg(long, value_parser = super::modes())]
    mode: Option<Round>,
    /// The subset of JSON Schema that models' structured-output modes take
    #[arg(long)]
    portable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Name {
    Findings,
    Outcome,
    PanelReview,
    PanelSynthesis,
    Config,
    Report,
}

pub fn run(args: &Args) -> Result<u8> {
    console::print(&format!("{:#}\n", build(args)?));
    Ok(0)
}

pub(super) fn build(args: &Args) -> Result<Value> {
    ensure!(
        !args.portable || !matches!(args.name, Name::Config | Name::Report),
        "--portable is for what a model writes: findings, outcome, panel-review and panel-synthesis"
    );
    let dialect = if args.portable {
        Dialect::Portable
    } else {
        Dialect::Full
    };
    let mut schema = match args.name {
        Name::Findings => findings::shape(if args.portable {
            Form::Answer
        } else {
            Form::Stored
        })
        .schema(dialect),
        Name::Outcome => outcome_schema(args, dialect)?,
        Name::PanelReview => ReplyKind::Review.shape().schema(dialect),
        Name::PanelSynthesis => ReplyKind::Synthesis.shape().schema(dialect),
        Name::Config => config::shape().schema(dialect),
        Name::Report => {
            let generator = schemars::generate::SchemaSettings::draft2020_12()
                .for_serialize()
                .into_generator();
            generator.into_root_schema_for::<Report>().to_value()
        }
    };
    if !args.portable
        && let Some(members) = schema.as_object_mut()
    {
        members.shift_insert(
            0,
            "$schema".into(),
            json!("https://json-schema.org/draft/2020-12/schema"),
        );
    }
    Ok(schema)
}

fn outcome_schema(args: &Args, dialect: Dialect) -> Result<Value> {
    if let Some(gate) = &args.gate {
        let config = super::local_config()?;
        let spec = config
            .gate(gate)
            .with_context(|| crate::pull::no_such_gate(gate, &config))?;
        ensure!(
            spec.format != Format::Panel,
            "the panel's schemas are panel-review and panel-synthesis"
        );
    }
    ensure!(
        args.gate.is_some() || !args.portable,
        "--portable needs --gate, so that a model sees only that gate's verdicts"
    );
    let gates = args.gate.clone().map_or(
        Builtin::ALL.iter().map(|gate| (*gate).into()).collect(),
        |gate| vec![gate],
    );
    let modes = args
        .mode
        .or(args.portable.then_some(Round::INITIAL))
        .map_or(Round::FIRST_THREE.to_vec(), |round| vec![round]);
    Ok(outcome::shape(&gates, &modes).schema(dialect))
}
