//! A few steps that stand for many, so that a gain can be estimated in a microsecond.

use tracelore_automata::State;

use super::candidate::Stretch;

#[derive(Clone, Copy)]
pub struct Point {
    pub step: u32,
    pub state: State,
    /// The steps of the cases that it stands for.
    pub weight: f32,
}

/// At most about `count` evenly spaced steps of the stretches, whose weights add up to `scale`
/// times theirs.
pub fn points(stretches: &[Stretch], count: usize, scale: f64) -> Vec<Point> {
    let point = |stretch: &Stretch, step: usize, weight: f64| Point {
        step: step as u32,
        state: stretch.state,
        weight: (weight * scale) as f32,
    };
    if stretches.len() <= count
        && stretches.iter().map(|stretch| stretch.steps().len()).sum::<usize>() <= count
    {
        return stretches
            .iter()
            .flat_map(|stretch| {
                stretch.steps().map(|step| point(stretch, step, stretch.weight.into()))
            })
            .collect();
    }
    let weighted = |stretch: &Stretch| stretch.steps().len() as f64 * f64::from(stretch.weight);
    let spacing = stretches.iter().map(weighted).sum::<f64>() / count as f64;
    // Traces are often periodic, so each point sits at another place in its interval.
    let place = |index: usize| (index as f64 + (index as f64 * 0.618_034).fract()) * spacing;
    let (mut points, mut index, mut before) = (Vec::with_capacity(count), 0, 0.0);
    let mut next = place(0);
    for stretch in stretches {
        let after = before + weighted(stretch);
        while next < after && index < count {
            let offset = ((next - before) / f64::from(stretch.weight)) as usize;
            points.push(point(
                stretch,
                stretch.start as usize + offset.min(stretch.steps().len() - 1),
                spacing,
            ));
            index += 1;
            next = place(index);
        }
        before = after;
    }
    points
}
