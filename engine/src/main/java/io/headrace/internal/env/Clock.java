package io.headrace.internal.env;

/** The time that the state machine was last told: nanoseconds since 1970, never going back. */
public final class Clock {
    public static final long NEVER = Long.MAX_VALUE;

    /** How often timeouts and stalls are looked for. */
    public static final long TICK_NS = 50_000_000;

    private final Environment environment;
    private long nowNs;
    private long alarmNs = NEVER;

    public Clock(Environment environment) {
        this.environment = environment;
    }

    /** For the few calls that must not go by a time from before they arrived. */
    public long freshNowNs() {
        advanceTo(environment.nowNs());
        return nowNs;
    }

    public long nowNs() {
        return nowNs;
    }

    public void advanceTo(long timeNs) {
        nowNs = Math.max(nowNs, timeNs);
    }

    /** Asks for the parked calls to be tried again by then. */
    public void ringIn(long durationNs) {
        alarmNs = nowNs + Math.min(durationNs, untilAlarmNs());
    }

    public long untilAlarmNs() {
        return alarmNs - nowNs;
    }

    /** True once for each alarm. */
    public boolean takeAlarm() {
        boolean isDue = nowNs >= alarmNs;
        alarmNs = isDue ? NEVER : alarmNs;
        return isDue;
    }

    public boolean hasPassed(long durationNs, long sinceNs) {
        return sinceNs != NEVER && nowNs - sinceNs >= durationNs;
    }
}
