package io.headrace.internal.net;

import io.headrace.error.BadInputException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code HOST:PORT}, with an IPv6 host in brackets. */
public record Address(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(?:([\\w.-]+)|\\[([\\w:.%-]+)]):(\\d{1,5})");
    private static final int HIGHEST_PORT = 65_535;

    public static boolean isOne(String text) {
        Matcher parts = FORM.matcher(text);
        return parts.matches() && Integer.parseInt(parts.group(3)) <= HIGHEST_PORT;
    }

    /** The text is not quoted in a refusal, since it may be a token in the wrong place. */
    public static Address parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!isOne(text) || !parts.matches()) {
            throw new BadInputException("an address must be HOST:PORT, with a port of at most " + HIGHEST_PORT);
        }
        return new Address(parts.group(parts.group(1) == null ? 2 : 1), Integer.parseInt(parts.group(3)));
    }

    /** A port alone is on loopback. */
    public static Address toListenOn(String text) {
        String whole = text.contains(":") ? text : "127.0.0.1:" + text;
        if (!isOne(whole)) {
            throw new BadInputException("`listen` must be PORT or HOST:PORT, with a port from 0 to " + HIGHEST_PORT
                    + ", not `" + text + "`");
        }
        return parse(whole);
    }

    public InetSocketAddress resolve() throws UnknownHostException {
        return new InetSocketAddress(InetAddress.getByName(host), port);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
