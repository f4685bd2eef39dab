//! A shallow fetch against a full clone, over random graphs with dates that may lie.

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::*;

use super::Repo;
use crate::git::{Heads, Remote, Run, Store, load};
use crate::history::Repository;
use crate::model::{Config, DEFAULT_PATH, Oid};
use crate::support::{seeded, share_of};
use crate::system::retry::RetryPolicy;

/// Small enough that graphs of a few dozen commits are cut in every way.
const DEPTHS: [u32; 6] = [2, 4, 6, 9, 13, 20];
const COMMITS: usize = 48;

#[derive(Clone, Debug)]
struct Node {
    /// How many commits back each parent is.
    parents: Vec<usize>,
    is_backdated: bool,
}

fn node() -> impl Strategy<Value = Node> {
    let back = || prop_oneof![12 => 1..3_usize, 3 => 3..6_usize, 1 => 6..30_usize];
    let parents = prop_oneof![
        60 => prop::collection::vec(back(), 1),
        30 => prop::collection::vec(back(), 2..4),
        1 => Just(Vec::new()),
    ];
    (parents, prop::bool::weighted(0.5)).prop_map(|(parents, is_backdated)| Node {
        parents,
        is_backdated,
    })
}

struct Built {
    repo: Repo,
    oids: Vec<Oid>,
    /// For each commit, those that lead to it, and itself.
    ancestors: Vec<BTreeSet<usize>>,
}

fn build(nodes: &[Node], dates_lie: bool) -> Built {
    let repo = Repo::new();
    let mut stream = String::new();
    let mut ancestors = Vec::<BTreeSet<usize>>::new();
    for (index, node) in nodes.iter().enumerate() {
        let time = if dates_lie && node.is_backdated {
            1_000_000 - index
        } else {
            2_000_000 + index
        };
        writeln!(
            stream,
            "commit refs/heads/n{index}\ncommitter A <a@example.invalid> {time} +0000\ndata 0"
        )
        .unwrap();
        let parents = node
            .parents
            .iter()
            .filter_map(|back| Some(index.checked_sub(1)?.saturating_sub(back - 1)));
        let mut reached = BTreeSet::from([index]);
        for (order, parent) in BTreeSet::from_iter(parents).into_iter().enumerate() {
            writeln!(
                stream,
                "{} refs/heads/n{parent}",
                if order == 0 { "from" } else { "merge" }
            )
            .unwrap();
            reached.extend(&ancestors[parent]);
        }
        writeln!(
            stream,
            "M 100644 inline {}\ndata <<END\n{index}\nEND",
            index % 7
        )
        .unwrap();
        ancestors.push(reached);
    }
    // Else it writes each object to a file of its own.
    repo.local
        .git()
        .args(["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"])
        .feed(stream.as_bytes())
        .unwrap();
    Built {
        oids: (0..nodes.len())
            .map(|index| repo.oid(&format!("n{index}")))
            .collect(),
        repo,
        ancestors,
    }
}

/// Each own commit with its merge bases, and the own change from the replaced head to the head.
type Facts = (BTreeSet<(Oid, BTreeSet<Oid>)>, Vec<String>);

fn facts(store: &Store, heads: &Heads) -> Result<Facts, String> {
    let (history, git) = load(store, heads, &[], &Config::absent(DEFAULT_PATH))
        .map_err(|error| error.to_string())?;
    let own = (0..history.graph.len()).filter(|at| !history.graph.commit(*at).on_base);
    let own = own.map(|at| {
        (
            history.graph.commit(at).oid.clone(),
            BTreeSet::from_iter(git.merge_bases(at).unwrap()),
        )
    });
    Ok((
        own.collect(),
        git.own_change(history.replaced[0], history.head)
            .unwrap()
            .to_vec(),
    ))
}

impl Built {
    /// By the definitions, without git.
    fn own_commits(&self, base: usize, tips: [usize; 2]) -> BTreeSet<(Oid, BTreeSet<Oid>)> {
        let merge_bases = |commit: usize| {
            let shared = &self.ancestors[commit] & &self.ancestors[base];
            let is_newest = |one: &&usize| {
                shared
                    .iter()
                    .all(|other| other == *one || !self.ancestors[*other].contains(one))
            };
            shared
                .iter()
                .filter(is_newest)
                .map(|index| self.oids[*index].clone())
                .collect()
        };
        let own = &(&self.ancestors[tips[0]] | &self.ancestors[tips[1]]) - &self.ancestors[base];
        own.into_iter()
            .map(|commit| (self.oids[commit].clone(), merge_bases(commit)))
            .collect()
    }
}

proptest! {
    #![proptest_config(seeded(share_of(40)))]

    #[test]
    fn depth_changes_no_answer(
        nodes in prop::collection::vec(node(), COMMITS),
        [base, head, replaced] in prop::array::uniform3(COMMITS - 14..COMMITS),
        dates_lie in any::<bool>(),
    ) {
        let built = build(&nodes, dates_lie);
        let oid = |index: usize| built.oids[index].clone();
        let heads = Heads { base: oid(base), head: oid(head), replaced: vec![Some(oid(replaced))], pushed: Vec::new() };
        let url = format!("file://{}", built.repo.local.root.display());
        let remote = Remote::new(url, "", RetryPolicy::from_env().unwrap());
        let shallow = Store::new(false, None, Some(Box::new(remote.clone()))).unwrap();
        remote.download_into(&shallow, &heads, &heads.base, &DEPTHS).unwrap();

        let full = facts(&built.repo.local.store().unwrap(), &heads);
        prop_assert_eq!(&facts(&shallow, &heads), &full);
        match full {
            Ok((own, _)) => prop_assert_eq!(own, built.own_commits(base, [head, replaced])),
            Err(error) => prop_assert!(built.ancestors[head].is_disjoint(&built.ancestors[base]), "{error}"),
        }
    }
}

#[test]
fn backdated_commits_of_the_base_are_not_the_pull_requests() {
    let chain = |is_backdated| Node {
        parents: vec![1],
        is_backdated,
    };
    let head = Node {
        parents: vec![13],
        is_backdated: false,
    };
    let built = build(
        &[vec![chain(false); 4], vec![chain(true); 12], vec![head]].concat(),
        true,
    );
    let [base, head] = [15, 16].map(|index| built.oids[index].clone());
    let heads = Heads {
        base,
        replaced: vec![Some(head.clone())],
        head,
        pushed: Vec::new(),
    };
    assert_eq!(
        facts(&built.repo.local.store().unwrap(), &heads).unwrap().0,
        built.own_commits(15, [16, 16])
    );
}
