package io.headrace.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;

/** Between Java's addresses and {@code sockaddr_in} or {@code sockaddr_in6}. */
final class SocketAddresses {
    private static final short AF_INET = 2;
    private static final short AF_INET6 = 10;
    private static final ValueLayout.OfShort PORT_TYPE = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int PORT = 2;
    private static final int HOST = 4;
    private static final int HOST6 = 8;
    private static final int SCOPE6 = 24;
    private static final int BYTES = 28;

    private SocketAddresses() {}

    static short familyOf(InetSocketAddress address) {
        return address.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
    }

    static MemorySegment encode(InetSocketAddress address, Arena arena) {
        MemorySegment name = arena.allocate(BYTES, Long.BYTES);
        name.set(JAVA_SHORT, 0, familyOf(address));
        name.set(PORT_TYPE, PORT, (short) address.getPort());
        name.asSlice(familyOf(address) == AF_INET ? HOST : HOST6)
                .copyFrom(MemorySegment.ofArray(address.getAddress().getAddress()));
        if (address.getAddress() instanceof Inet6Address host) {
            name.set(JAVA_INT, SCOPE6, host.getScopeId());
        }
        return name;
    }

    /** The function is {@code getsockname} or {@code getpeername}. */
    static InetSocketAddress ask(String function, int descriptor) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(BYTES, Long.BYTES);
            long length = arena.allocateFrom(JAVA_INT, BYTES).address();
            Libc.require("name a socket", function, descriptor, name.address(), length);
            MemorySegment host = name.get(JAVA_SHORT, 0) == AF_INET ? name.asSlice(HOST, 4) : name.asSlice(HOST6, 16);
            return new InetSocketAddress(
                    InetAddress.getByAddress(host.toArray(JAVA_BYTE)), Short.toUnsignedInt(name.get(PORT_TYPE, PORT)));
        }
    }
}
