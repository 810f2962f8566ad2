/** A day is a number from 0, and a time is the seconds since day 0 began in UTC. */

/** The seconds in a day. */
export const DAY = 86_400;

/** Returns a function that writes a time in ISO 8601. It is several times as fast as `Date`. */
export function timeFormat(dayAt: (day: number) => string): (time: number) => string {
  const dates: string[] = [];
  const clocks = new Array<string>(DAY);
  return (time) => {
    const day = Math.floor(time / DAY);
    const second = time - day * DAY;
    const date = (dates[day] ??= dayAt(day));
    return date + (clocks[second] ??= `${new Date(second * 1000).toISOString().slice(10, 19)}Z`);
  };
}
