// Where Spark's JDBC reader cuts a range. Its decimal rounding shows in the result, so it is kept step for step.

/** `units` / 10^`scale`. */
interface Decimal {
  readonly units: bigint;
  readonly scale: number;
}

const SIGNIFICANT_DIGITS = 34;
const STRIDE_SCALE = 18;

const tenTo = (power: number): bigint => 10n ** BigInt(power);
const digitsOf = (value: bigint): number => String(value < 0n ? -value : value).length;

/** The divisor is positive. */
function divideHalfEven(dividend: bigint, divisor: bigint): bigint {
  if (dividend < 0n) return -divideHalfEven(-dividend, divisor);
  const quotient = dividend / divisor;
  const twiceRest = (dividend % divisor) * 2n;
  return twiceRest > divisor || (twiceRest === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** The quotient to 34 significant digits, as Scala's BigDecimal gives every result. */
function divide({ units, scale }: Decimal, divisor: bigint): Decimal {
  const headroom = SIGNIFICANT_DIGITS + digitsOf(divisor);
  const scaled = units * tenTo(headroom);
  const excess = Math.max(digitsOf(scaled / divisor) - SIGNIFICANT_DIGITS, 0);
  return { units: divideHalfEven(scaled, divisor * tenTo(excess)), scale: scale + headroom - excess };
}

const times = ({ units, scale }: Decimal, factor: bigint): Decimal => divide({ units: units * factor, scale }, 1n);

function unitsAtStrideScale({ units, scale }: Decimal): bigint {
  return divideHalfEven(units * tenTo(STRIDE_SCALE), tenTo(scale));
}

/** The values at which the second and later partitions start. `lower` is not above `upper`. */
export function sparkCuts(lower: bigint, upper: bigint, numPartitions: number): bigint[] {
  const count = upper - lower < numPartitions ? upper - lower : BigInt(numPartitions);
  if (count <= 1n) return [];
  const share = (bound: bigint): bigint => unitsAtStrideScale(divide({ units: bound, scale: 0 }, count));
  const exactStride = unitsAtStrideScale(times({ units: share(upper) - share(lower), scale: STRIDE_SCALE }, 1n));
  const stride = exactStride / tenTo(STRIDE_SCALE);
  const lostStrides = divide(times({ units: exactStride % tenTo(STRIDE_SCALE), scale: STRIDE_SCALE }, count), stride);
  const shift = times(divide(lostStrides, 2n), stride);
  const shiftHalfUp = (2n * shift.units + tenTo(shift.scale)) / (2n * tenTo(shift.scale));
  return Array.from({ length: Number(count) - 1 }, (_, index) => lower + shiftHalfUp + BigInt(index + 1) * stride);
}
