use std::collections::BTreeMap;

#[derive(Debug)]
pub enum Token {
    Word(String),
    Number(u128),
}

pub fn describe(text: &str, weight: &dyn Fn(usize) -> f32) -> String {
    let mut tokens = BTreeMap::new();
    for (index, part) in text.split(' ').enumerate() {
        tokens.insert(index, part.parse().map(Token::Number).unwrap_or_else(|_| Token::Word(part.into())));
    }
    format!("{:?} {}", tokens, weight(tokens.len()))
}
