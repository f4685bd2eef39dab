//! What GitHub charges for a query: a point for each hundred lists that it could need, and at least one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::State;
use crate::support::text;

impl State {
    /// Of all GraphQL requests so far.
    pub fn points(&self) -> u64 {
        self.points_of("")
    }

    /// Of those whose query starts so.
    pub fn points_of(&self, start: &str) -> u64 {
        self.requests
            .iter()
            .filter(|request| request.is_graphql())
            .map(|request| request.json())
            .filter(|request| text(&request["query"]).starts_with(start))
            .map(|request| points(&request))
            .sum()
    }
}

fn points(request: &Value) -> u64 {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new("#.*").unwrap());
    let document = COMMENT.replace_all(text(&request["query"]), "");
    let query = Query {
        document: &document,
        variables: &request["variables"],
    };
    ((query.lists(0, 1) + 50) / 100).max(1)
}

struct Query<'a> {
    document: &'a str,
    variables: &'a Value,
}

impl Query<'_> {
    /// The lists in the first selection after `start`, which is asked of `parents` objects.
    fn lists(&self, start: usize, parents: u64) -> u64 {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let size = r"\([^)]*?\b(?:first|last): (?<size>\$?\w+)[^)]*\)";
            Regex::new(&format!(
                r"@include\(if: \$(?<flag>\w+)\)|{size}|\([^)]*\)|\.\.\.(?<spread>\w+)|[{{}}]"
            ))
            .unwrap()
        });
        // How many objects each open selection is asked of, and what the field before the next one says.
        let mut open = Vec::new();
        let mut size = None;
        let mut is_included = true;
        let mut lists = 0;
        for token in TOKEN.captures_iter(&self.document[start..]) {
            let objects = open.last().copied().unwrap_or(parents);
            if let Some(flag) = token.name("flag") {
                is_included = self.variables[flag.as_str()].as_bool().unwrap();
            } else if let Some(given) = token.name("size").map(|size| size.as_str()) {
                size = given
                    .strip_prefix('$')
                    .map_or(given.parse().ok(), |name| self.variables[name].as_u64());
            } else if let Some(name) = token.name("spread") {
                lists += self.lists(
                    self.document
                        .find(&format!("fragment {} ", name.as_str()))
                        .unwrap(),
                    objects,
                );
            } else if &token[0] == "{" {
                let asked = if std::mem::replace(&mut is_included, true) {
                    objects
                } else {
                    0
                };
                lists += size.map_or(0, |_| asked);
                open.push(asked * size.take().unwrap_or(1));
            } else if &token[0] == "}" {
                open.pop();
                if open.is_empty() {
                    break;
                }
            }
        }
        lists
    }
}

#[test]
fn three_nested_lists_cost_what_githubs_manual_says() {
    let query = "query { viewer { repositories(first: 100) { nodes { issues(first: $some) { nodes { ...Labels } } \
                 forks(first: 100) @include(if: $never) { nodes { ...Labels } } } } } } \
                 fragment Labels on Issue { labels(first: 60) { nodes { name } } }";
    assert_eq!(
        points(&serde_json::json!({"query": query, "variables": {"some": 50, "never": false}})),
        51
    );
}
