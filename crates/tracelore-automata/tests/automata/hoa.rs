//! Just enough of a reader for automata whose guards are sums of products.

#[derive(Default)]
pub struct Hoa {
    pub start: usize,
    pub accepting: Vec<bool>,
    names: Vec<String>,
    /// For each state: guard, successor, and whether the transition is marked.
    transitions: Vec<Vec<(String, usize, bool)>>,
}

impl Hoa {
    pub fn all(text: &str) -> Vec<Hoa> {
        text.split_terminator("--END--\n").map(Hoa::new).collect()
    }

    fn new(text: &str) -> Hoa {
        let mut hoa = Hoa::default();
        for line in text.lines() {
            let (head, rest) =
                line.split_once(if line.starts_with('[') { ']' } else { ':' }).unwrap_or_default();
            let mut words = rest.split_whitespace();
            match head {
                "Start" => hoa.start = rest.trim().parse().unwrap(),
                "AP" => hoa.names = words.skip(1).map(|name| name.replace('"', "")).collect(),
                "State" => {
                    hoa.accepting.push(rest.contains('{'));
                    hoa.transitions.push(Vec::new());
                }
                _ if head.starts_with('[') => {
                    let transition = (
                        head[1..].replace(' ', ""),
                        words.next().unwrap().parse().unwrap(),
                        rest.contains('{'),
                    );
                    hoa.transitions.last_mut().unwrap().push(transition);
                }
                _ => {}
            }
        }
        hoa
    }

    /// The successor and its mark; `None` stands for the state that rejects everything.
    pub fn step(&self, state: Option<usize>, letter: &[&String]) -> Option<(usize, bool)> {
        let is_true = |literal: &str| match literal.trim_start_matches('!').parse::<usize>() {
            Ok(place) => letter.contains(&&self.names[place]) != literal.starts_with('!'),
            Err(_) => literal == "t",
        };
        let mut transitions = self.transitions[state?].iter();
        let taken = transitions
            .find(|(guard, ..)| guard.split('|').any(|cube| cube.split('&').all(is_true)))?;
        Some((taken.1, taken.2))
    }
}
