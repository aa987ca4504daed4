package io.headrace.internal.layout;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/**
 * The numbers by which a host tells its clients' processes apart. One of this machine has its pid. One of another has
 * its IPv4 address above that, or a hash of any other.
 */
public final class ProcessIds {
    private static final int PID_BITS = 24;
    private static final long PID_MASK = (1 << PID_BITS) - 1;
    private static final long IS_HASH = 1L << (PID_BITS + Integer.SIZE);

    private ProcessIds() {}

    public static long of(InetAddress machine, long pid) {
        long own = Math.max(1, pid & PID_MASK);
        if (machine.isLoopbackAddress()) {
            return own;
        }
        return machine instanceof Inet4Address
                ? Integer.toUnsignedLong(ByteBuffer.wrap(machine.getAddress()).getInt()) << PID_BITS | own
                : IS_HASH | Integer.toUnsignedLong(machine.hashCode()) << PID_BITS | own;
    }

    /** Such as {@code process 4242 on 10.0.0.7}. */
    public static String describe(long id) {
        String process = "process " + (id & PID_MASK);
        long machine = id >>> PID_BITS;
        if (machine == 0 || (id & IS_HASH) != 0) {
            return machine == 0 ? process : process + " on another machine";
        }
        return process
                + " on %d.%d.%d.%d"
                        .formatted(machine >>> 24, machine >>> 16 & 0xff, machine >>> 8 & 0xff, machine & 0xff);
    }
}
