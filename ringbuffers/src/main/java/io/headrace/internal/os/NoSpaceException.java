package io.headrace.internal.os;

import java.io.IOException;

/** There is no room for a file, or for its growth. */
public final class NoSpaceException extends IOException {
    private final String remedy;

    /** The file system is what is full. */
    public NoSpaceException(String message) {
        this(message, "enlarge the file system (in Docker, --shm-size), or set HEADRACE_HOME to a directory with room");
    }

    public NoSpaceException(String message, String remedy) {
        super(message);
        this.remedy = remedy;
    }

    /** How to get more room. */
    public String remedy() {
        return remedy;
    }
}
