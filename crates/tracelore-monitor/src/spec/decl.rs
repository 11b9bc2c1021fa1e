//! The lines of a `.decl` file, as RuM and Declare4Py write them.

use tracelore_logic::Formula;
use tracelore_rules::{Instance, Template};

use super::{Body, Bounded, Demand, Interval, RuleError, Unit, UserRule};

/// Whether a first line is one of a `.decl` file, and not a formula.
pub fn is_decl(line: &str) -> bool {
    let is_constraint = line.split_once('[').is_some_and(|(name, _)| Template::named(name).is_ok());
    is_constraint || (line.starts_with("activity ") && line.parse::<Formula>().is_err())
}

/// The constraint on a line; none if it only declares an activity.
pub fn parse(line: &str) -> Result<Option<UserRule>, RuleError> {
    let refuse = |why: String| Err(RuleError::Other(why));
    if line.starts_with("activity ") {
        return Ok(None);
    }
    if line.starts_with("bind ") {
        return refuse(format!(
            "`{line}` declares data, and data conditions are not supported; remove the line"
        ));
    }
    let Some((name, (inside, conditions))) =
        line.split_once('[').and_then(|(name, rest)| Some((name, split_conditions(rest)?)))
    else {
        return refuse(format!(
            "`{line}` is neither `activity NAME` nor a constraint such as `Response[A, B] | | |`"
        ));
    };
    let template = Template::named(name.trim())?;
    if !template.is_declare() {
        return refuse(format!("`{}` is not one of Declare's templates", name.trim()));
    }
    let arity = template.variables().len();
    let events: Vec<_> = match inside.split(", ").collect::<Vec<_>>() {
        _ if arity == 1 => vec![inside],
        events if events.len() == 1 => inside.split(',').collect(),
        events => events,
    };
    let events: Vec<_> = events.into_iter().map(str::trim).collect();
    if events.len() != arity || events.contains(&"") {
        return refuse(format!(
            "`{}` takes {}",
            template.name(),
            if arity == 1 { "one activity" } else { "two activities" }
        ));
    }

    let mut fields: Vec<_> = conditions.split('|').skip(1).map(str::trim).collect();
    while fields.pop_if(|field| field.is_empty()).is_some() {}
    let is_time =
        |field: &mut &str| field.starts_with(|c: char| c.is_ascii_digit()) && field.contains(',');
    let interval = fields.pop_if(is_time).map(time_condition).transpose()?;
    if let Some(condition) = fields.iter().find(|field| !field.is_empty()) {
        return refuse(format!(
            "`{}[{inside}]` has the data condition `{condition}`, and data conditions are not supported",
            name.trim()
        ));
    }
    let body =
        interval.map_or(Body::Untimed, |interval| match obligations(template.name(), &events) {
            Some(parts) => Body::Bounded(interval, parts),
            None => Body::Within(interval),
        });
    let source = line.trim_end_matches(['|', ' ', '\t']).to_owned();
    let instance = Instance::new(template, events);
    Ok(Some(UserRule {
        source,
        formula: instance.formula(),
        text: Some(instance.sentence()),
        body,
    }))
}

/// Splits at the `]` that closes the activities, whose names may have brackets of their own.
fn split_conditions(rest: &str) -> Option<(&str, &str)> {
    let mut splits =
        rest.match_indices(']').map(|(at, _)| (&rest[..at], rest[at + 1..].trim_start()));
    splits.find(|(_, after)| after.is_empty() || after.starts_with('|'))
}

fn time_condition(text: &str) -> Result<Interval, RuleError> {
    let interval = || {
        let [low, high, unit] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
            return None;
        };
        let units = [("s", 1.0), ("m", 60.0), ("h", 3_600.0), ("d", 86_400.0)];
        let (_, seconds) = units.into_iter().find(|(name, _)| unit.eq_ignore_ascii_case(name))?;
        Interval::new(
            low.parse::<f64>().ok()? * seconds,
            high.parse::<f64>().ok()? * seconds,
            Unit::Seconds,
        )
    };
    interval().ok_or_else(|| {
        RuleError::Other(format!(
            "`{text}` is not a time condition such as `0,30,m`: least, most, then s, m, h or d"
        ))
    })
}

/// What a template demands of each activation under a time condition (Burattin, Maggi and Sperduti
/// 2016). For one that has no target, the condition is on the time since the trace began.
fn obligations(template: &str, events: &[&str]) -> Option<Vec<Bounded>> {
    let [x, y] = events else { return None };
    let (x, y) = (&Formula::atom(*x), &Formula::atom(*y));
    let part = |trigger: &Formula, target: &Formula, demand| {
        let cutoff = match template {
            _ if template.contains("Chain") => Some(Formula::constant(true)),
            _ if template.contains("Alternate") => Some(trigger.clone()),
            _ => None,
        };
        Bounded {
            trigger: Some(trigger.clone()),
            target: target.clone(),
            cutoff,
            demand,
            is_strict: true,
        }
    };
    Some(match template {
        "Choice" | "Exclusive Choice" => return None,
        "Responded Existence" => vec![part(x, y, Demand::Either)],
        "Co-Existence" => vec![part(x, y, Demand::Either), part(y, x, Demand::Either)],
        "Not Responded Existence" | "Not Co-Existence" => {
            vec![part(x, y, Demand::Never), part(y, x, Demand::Never)]
        }
        _ if template.starts_with("Not") => vec![part(x, y, Demand::Never)],
        _ if template.ends_with("Response") => vec![part(x, y, Demand::Later)],
        _ if template.ends_with("Precedence") => vec![part(y, x, Demand::Earlier)],
        _ => vec![part(x, y, Demand::Later), part(y, x, Demand::Earlier)],
    })
}
