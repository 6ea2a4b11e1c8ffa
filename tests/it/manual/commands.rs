//! Commands that stand where following a page would not run them.

use super::pages;
use crate::support::Folder;
use regex::Regex;

#[test]
fn no_command_or_yaml_is_fenced_as_text() {
    let runnable = Regex::new(r"(?m)^(\$ |hallsim |cargo |- \w+:|\w+:( |$))").unwrap();
    let mut hidden = Vec::new();
    for page in pages() {
        let blocks = page
            .blocks()
            .filter(|(language, body, _)| ["", "text"].contains(language) && runnable.is_match(body));
        hidden.extend(blocks.map(|(.., line)| format!("{}:{line}", page.path.display())));
    }
    assert_eq!(hidden, [""; 0]);
}

#[test]
fn a_command_in_a_sentence_has_the_options_that_it_is_given() {
    let mention = Regex::new(r"`hallsim ([a-z]+)([^`]*)`").unwrap();
    let option = Regex::new(r"[ \[](--?[a-z][a-z-]*)").unwrap();
    let (folder, mut wrong, mut checked) = (Folder::new(), Vec::new(), 0);
    for page in pages() {
        for found in mention.captures_iter(&page.prose()) {
            let help = folder.hallsim([&found[1], "--help"]);
            let is_known = |name: &str| help.stdout.split([' ', ',', '\n', '[']).any(|word| word == name);
            let own = found[2].split(" -- ").next().unwrap();
            if help.status != Some(0) || !option.captures_iter(own).all(|option| is_known(&option[1])) {
                wrong.push(format!("{}: {}", page.path.display(), &found[0]));
            }
            checked += 1;
        }
    }
    assert_eq!(wrong, [""; 0]);
    assert!(checked > 0);
}
