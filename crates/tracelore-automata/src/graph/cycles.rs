//! Reachability and strongly connected components on sorted lists of arcs.
//!
//! A subgraph is just a shorter list, so the work is bounded by the list and not by the automaton.

/// A transition without its letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arc {
    pub from: u32,
    pub to: u32,
    pub label: u32,
}

impl Arc {
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}

/// The arcs that leave a state.
pub(crate) fn leaving(arcs: &[Arc], state: u32) -> &[Arc] {
    let rest = &arcs[arcs.partition_point(|arc| arc.from < state)..];
    &rest[..rest.partition_point(|arc| arc.from == state)]
}

/// Marks the states that can be reached from the given ones.
pub(crate) fn reached(
    states: usize,
    arcs: &[Arc],
    from: impl IntoIterator<Item = u32>,
) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; states], Vec::from_iter(from));
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut seen[state as usize], true) {
            pending.extend(leaving(arcs, state).iter().map(|arc| arc.to));
        }
    }
    seen
}

/// For each arc, the components of its two ends; `None` is a state that no arc leaves. An arc
/// never leads to a component with a larger number (Tarjan 1972, without recursion).
pub(crate) fn components(arcs: &[Arc]) -> impl Iterator<Item = (u32, Option<u32>)> {
    const NONE: u32 = u32::MAX;
    #[derive(Clone, Copy)]
    struct Vertex {
        state: u32,
        next_arc: usize,
        order: u32,
        low: u32,
        component: u32,
    }
    let firsts = (0..arcs.len()).filter(|&at| at == 0 || arcs[at - 1].from != arcs[at].from);
    let vertex = |at: usize| Vertex {
        state: arcs[at].from,
        next_arc: at,
        order: NONE,
        low: NONE,
        component: NONE,
    };
    let mut vertices: Vec<Vertex> = firsts.map(vertex).collect();
    let find = |vertices: &[Vertex], state: u32| match vertices.get(state as usize) {
        Some(vertex) if vertex.state == state => Some(state as usize),
        _ => vertices.binary_search_by_key(&state, |vertex| vertex.state).ok(),
    };

    let (mut path, mut open, mut visited, mut closed) = (Vec::new(), Vec::new(), 0, 0);
    for root in 0..vertices.len() {
        path.extend((vertices[root].order == NONE).then_some(root));
        while let Some(&at) = path.last() {
            if vertices[at].order == NONE {
                (vertices[at].order, vertices[at].low) = (visited, visited);
                visited += 1;
                open.push(at);
            }
            let Vertex { state, next_arc, order, low, .. } = vertices[at];
            if let Some(arc) = arcs.get(next_arc).filter(|arc| arc.from == state) {
                match find(&vertices, arc.to) {
                    // The arc is looked at again when the search comes back.
                    Some(to) if vertices[to].order == NONE => {
                        path.push(to);
                        continue;
                    }
                    Some(to) if vertices[to].component == NONE => {
                        vertices[at].low = low.min(vertices[to].low)
                    }
                    _ => {}
                }
                vertices[at].next_arc += 1;
                continue;
            }
            path.pop();
            if low == order {
                while let Some(member) = open.pop_if(|&mut member| vertices[member].order >= order)
                {
                    vertices[member].component = closed;
                }
                closed += 1;
            }
        }
    }
    arcs.iter().map(move |arc| {
        let component = |state| find(&vertices, state).map(|at| vertices[at].component);
        (component(arc.from).unwrap_or(NONE), component(arc.to))
    })
}

/// The arcs inside each component that has any, sorted.
pub(crate) fn cycles(arcs: &[Arc]) -> Vec<Vec<Arc>> {
    let mut cycles: Vec<Vec<Arc>> = Vec::new();
    for (&arc, (from, to)) in arcs.iter().zip(components(arcs)) {
        if Some(from) == to {
            cycles.resize_with(cycles.len().max(from as usize + 1), Vec::new);
            cycles[from as usize].push(arc);
        }
    }
    cycles.retain(|cycle| !cycle.is_empty());
    cycles
}
