//! Decimal numbers, exactly.

use tracelore_log::Time;

/// `12`, `-0.5`, `9e-06` or, with a decimal comma, `1,5`.
#[inline(always)]
pub(crate) fn parse_number(text: &str) -> Option<Time> {
    let bytes = text.as_bytes();
    let (mut ticks, mut point) = (0i64, None);
    if bytes.len() > 18 {
        return unusual(text);
    }
    let mut start = 0;
    if let Some(digits) = bytes.first_chunk().and_then(|text| digits(u64::from_le_bytes(*text))) {
        // Neighbours are joined in turn into numbers of two, four and eight digits.
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0xffff_0000_ffff;
        (ticks, start) = (((fours & 0xffff) * 10_000 + (fours >> 32)) as i64, 8);
    }
    for (at, &byte) in (start..).zip(&bytes[start..]) {
        match byte {
            b'0'..=b'9' => ticks = ticks * 10 + i64::from(byte - b'0'),
            b'.' | b',' if point.is_none() => point = Some(at + 1),
            _ => return unusual(text),
        }
    }
    let decimals = point.map_or(0, |point| bytes.len() - point) as u8;
    let has_digits = bytes.len() > usize::from(point.is_some());
    has_digits.then(|| without_float_noise(Time { ticks, decimals }))
}

/// The value of each of eight bytes, if all are digits.
#[inline]
pub(super) fn digits(text: u64) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let values = text ^ (EACH * 0x30);
    ((values | values.wrapping_add(EACH * 6)) & (EACH * 0xf0) == 0).then_some(values)
}

/// A number with a sign, an exponent or many digits. Those that do not fit are rounded off.
fn unusual(text: &str) -> Option<Time> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mut ticks, mut decimals, mut point, mut any) = (0i128, 0i64, false, false);
    for (at, byte) in digits.bytes().enumerate() {
        match byte {
            b'0'..=b'9' if ticks < 10i128.pow(30) => {
                ticks = ticks * 10 + i128::from(byte - b'0');
                (decimals, any) = (decimals + i64::from(point), true);
            }
            b'0'..=b'9' if point => {}
            b'.' | b',' if !point => point = true,
            b'e' | b'E' => {
                decimals -= i64::from(digits[at + 1..].parse::<i8>().ok()?);
                break;
            }
            _ => return None,
        }
    }
    if decimals < 0 {
        ticks = ticks.checked_mul(10i128.checked_pow(-decimals as u32)?)?;
        decimals = 0;
    }
    let ticks = if text.starts_with('-') { -ticks } else { ticks };
    fit(ticks, decimals).filter(|_| any).map(without_float_noise)
}

/// `ticks / 10^decimals` with as many decimals as fit.
#[inline(always)]
pub(super) fn fit(ticks: i128, decimals: i64) -> Option<Time> {
    match i64::try_from(ticks) {
        Ok(ticks) if decimals <= Time::MAX_DECIMALS.into() => {
            Some(Time { ticks, decimals: decimals as u8 })
        }
        _ => round_off(ticks, decimals),
    }
}

#[cold]
fn round_off(mut ticks: i128, mut decimals: i64) -> Option<Time> {
    while decimals > Time::MAX_DECIMALS.into() || decimals > 0 && i64::try_from(ticks).is_err() {
        (ticks, decimals) = ((ticks + 5 * ticks.signum()) / 10, decimals - 1);
    }
    Some(Time { ticks: ticks.try_into().ok()?, decimals: decimals as u8 })
}

/// Binary floating point prints 76.602321 as `76.60232099999998`. The mark of that is a number of
/// 15 to 17 digits, finer than nanoseconds, that is a hair away from a much shorter one.
#[inline]
fn without_float_noise(time: Time) -> Time {
    const DIGITS: u8 = 7;
    const UNIT: i64 = 10i64.pow(DIGITS as u32);
    if time.decimals <= 9 || !(10u64.pow(14)..10u64.pow(17)).contains(&time.ticks.unsigned_abs()) {
        return time;
    }
    let mut short = Time { ticks: (time.ticks + UNIT / 2).div_euclid(UNIT), ..time };
    if (short.ticks * UNIT - time.ticks).abs() >= 100 {
        return time;
    }
    short.decimals -= DIGITS;
    while short.decimals > 0 && short.ticks % 10 == 0 {
        short = Time { ticks: short.ticks / 10, decimals: short.decimals - 1 };
    }
    short
}
