//! GTKWave's compressed waveforms. The line of a step is the number of its clock edge.

use fst_reader::{
    FstFilter, FstHierarchyEntry, FstReader, FstSignalHandle, FstSignalValue, FstVarType,
    ReadSignalsError,
};
use tracelore_log::Time;

use super::{Sampler, Variable, blocks};
use crate::formats::binary::{Rows, damaged};
use crate::{Problem, ReadError, ReadOptions};

pub(crate) fn read(
    file: std::fs::File,
    options: &ReadOptions,
    rows: &mut Rows,
) -> Result<(), ReadError> {
    let mut reader = FstReader::open(blocks::checked(file).map_err(damaged)?).map_err(damaged)?;
    let (mut scopes, mut variables) = (Vec::new(), Vec::new());
    let declare = |entry| match entry {
        FstHierarchyEntry::Scope { name, .. } => scopes.push(name),
        FstHierarchyEntry::UpScope => _ = scopes.pop(),
        FstHierarchyEntry::Var { tpe, name, length, handle, .. }
            if length > 0 && holds_bits(tpe) =>
        {
            variables.push(Variable::new(&scopes, &name, length, handle.get_index()));
        }
        _ => {}
    };
    reader.read_hierarchy(declare).map_err(damaged)?;
    let exponent = reader.get_header().timescale_exponent;
    let timescale =
        (-18..=0).contains(&exponent).then(|| Time { ticks: 1, decimals: exponent.unsigned_abs() });
    let mut sampler = Sampler::new(&variables, timescale, options)?;
    rows.batch.notes.append(&mut sampler.choice.notes);
    let handles =
        sampler.choice.codes.keys().map(|&code| FstSignalHandle::from_index(code)).collect();
    let change = |time, handle: FstSignalHandle, value: FstSignalValue| -> Result<(), ReadError> {
        if let (Some(&slot), FstSignalValue::String(digits)) =
            (sampler.choice.codes.get(&handle.get_index()), value)
        {
            sampler.advance_to(time)?;
            sampler.change(slot, digits, sampler.edges + 1, &mut rows.batch)?;
        }
        if rows.batch.is_full() {
            sampler.describe(&mut rows.batch);
            rows.pass_on()?;
        }
        Ok(())
    };
    reader.read_signals(&FstFilter::filter_signals(handles), change).map_err(
        |error| match error {
            ReadSignalsError::CallbackError(error) => error,
            ReadSignalsError::ReadError(error) => damaged(error).into(),
        },
    )?;
    sampler.describe(&mut rows.batch);
    sampler.finish().map_err(Problem::into)
}

fn holds_bits(kind: FstVarType) -> bool {
    !kind.is_real()
        && !matches!(kind, FstVarType::Event | FstVarType::Parameter | FstVarType::GenericString)
}
