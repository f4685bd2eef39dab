//! What must hold for any text.

use super::{Bot, Meaning, Remark, Surface};
use crate::model::BotName;

/// Reads the bytes as each bot's text, and again as something that the bot only quotes.
pub fn fuzz(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let quoted: String = text.lines().map(|line| format!("> {line}\n")).collect();
    let fence = "~".repeat(text.matches('~').count() + 3);
    let fenced = format!("{fence}\n{text}\n{fence}\n");
    for bot in BotName::ALL.iter().map(|name| Bot::named(*name)) {
        let inline = bot.read_inline(&text);
        assert!(!inline.remarks.is_empty());
        inline.remarks.iter().for_each(has_a_title);
        for surface in [
            Surface::Review,
            Surface::Comment,
            Surface::Status,
            Surface::Check,
        ] {
            let reading = bot.read(surface, &text);
            reading.listed.remarks.iter().for_each(has_a_title);
            assert!(reading.notice.is_none() || reading.meaning != Some(Meaning::Finished));
            for text in [&quoted, &fenced] {
                let reading = bot.read(surface, text);
                assert_eq!(
                    (reading.meaning, reading.commit, reading.counts),
                    Default::default()
                );
            }
            assert!(bot.read(surface, &fenced).listed.remarks.is_empty());
        }
        assert_eq!(bot.read_inline(&quoted).addressed, None);
        assert_eq!(bot.read_inline(&fenced).addressed, None);
    }
}

fn has_a_title(remark: &Remark) {
    let title = &remark.title;
    assert!(
        !title.trim().is_empty()
            && !title.contains(char::is_control)
            && title.chars().count() <= 200,
        "{title:?}"
    );
}
