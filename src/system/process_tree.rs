//! Finds what a child started, even in other process groups. Only Linux tells, in `/proc`.

use std::fs;

struct Process {
    id: u32,
    parent: u32,
    group: u32,
}

/// The process groups of all that descends from the group `first`, which comes first.
pub fn groups(first: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<_> = entries
        .filter_map(|entry| read(entry.file_name().to_str()?.parse().ok()?))
        .collect();
    let mut groups = vec![first];
    let mut members = Vec::new();
    while let Some(index) = others
        .iter()
        .position(|other| groups.contains(&other.group) || members.contains(&other.parent))
    {
        let Process { id, group, .. } = others.swap_remove(index);
        members.push(id);
        // A process can also join a group that is not the family's, such as our own.
        if group == id && group != first {
            groups.push(group);
        }
    }
    groups
}

fn read(id: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    // The name, in brackets, may hold anything. The state follows it.
    let stat = String::from_utf8_lossy(&stat);
    let mut numbers = stat
        .rsplit_once(") ")?
        .1
        .split(' ')
        .skip(1)
        .map(|number| number.parse().ok());
    Some(Process {
        id,
        parent: numbers.next()??,
        group: numbers.next()??,
    })
}
