//! What analysts and their tools call each kind of column.

/// A name reduced to its words: `data.post.fullText` is `full text`.
pub fn plain(name: &str) -> String {
    let is_path = !name.contains(' ') && !name.ends_with('.');
    let leaf = if is_path { name.rsplit('.').next().unwrap_or(name) } else { name };
    let mut spaced = String::new();
    for c in leaf.chars() {
        if c.is_uppercase() && spaced.ends_with(|last: char| last.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn is(name: &str, usual: &[&str]) -> bool {
    usual.contains(&plain(name).as_str())
}

pub const TEXT: &[&str] = &[
    "text",
    "texts",
    "comment",
    "comments",
    "tweet",
    "tweets",
    "post",
    "body",
    "message",
    "content",
    "response",
    "responses",
    "answer",
    "full text",
    "comment text",
    "tweet text",
    "post text",
    "response text",
    "sentence",
    "argument",
    "feedback",
    "review",
    "selftext",
    "verbatim",
    "submission",
];
pub const TARGET: &[&str] = &["target", "topic", "claim", "topic str"];
pub const LABEL: &[&str] = &["stance", "label", "gold", "gold label", "true stance", "stance label"];
pub const CONTEXT: &[&str] = &["context", "question", "parent text", "in reply to text"];
pub const ID: &[&str] = &[
    "id",
    "response id",
    "respondent id",
    "comment id",
    "document id",
    "item id",
    "tweet id",
    "post id",
    "submission id",
    "reference",
];
pub const WEIGHT: &[&str] = &["weight", "weights", "survey weight", "wt", "wgt"];

/// Whether a column's name suggests that it identifies a person.
pub fn is_personal(name: &str) -> bool {
    const PARTS: &[&str] = &[
        "email",
        "mail",
        "phone",
        "telephone",
        "mobile",
        "ip",
        "ipaddress",
        "address",
        "latitude",
        "longitude",
        "lat",
        "lon",
        "lng",
        "coordinates",
        "surname",
        "firstname",
        "lastname",
        "username",
        "birth",
        "birthday",
        "dob",
    ];
    const WHOLE: &[&str] = &["name", "author", "user", "handle", "respondent", "submitter", "user id", "author id"];
    const BEFORE_NAME: &[&str] = &[
        "first",
        "last",
        "full",
        "your",
        "given",
        "family",
        "user",
        "screen",
        "display",
        "author",
        "respondent",
        "contact",
        "submitter",
    ];
    let name = plain(name);
    let words: Vec<_> = name.split(' ').collect();
    WHOLE.contains(&name.as_str())
        || words.len() <= 6 && words.iter().any(|word| PARTS.contains(word))
        || words.windows(2).any(|pair| pair[1] == "name" && BEFORE_NAME.contains(&pair[0]))
}
