package io.headrace.cli.load;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.headrace.cli.console.Console;
import io.headrace.cli.jsonl.Rows;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells each line's group from one of its fields. An integer is the group itself. Equal values of any other kind, here
 * called texts, fill one group and then begin another, whose number is the origin plus the index of its first line.
 * Only the groups that are not yet full are remembered.
 */
final class Groups {
    /** Spells equal values alike, and different ones differently. */
    private static final ObjectMapper CANONICAL = JsonMapper.builder()
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .build();

    /** A line's place in its group. The indexes count lines that are not blank, through all the inputs. */
    record Member(long group, boolean isInteger, long firstIndex, int number) {}

    private final GroupBy rule;
    private final long origin;
    private final boolean countsIntegers;
    private final MessageDigest sha256 = Digests.sha256();
    /** The latest member of each, by its integer or the digest of its text. */
    private final Map<Object, Member> open = new HashMap<>();

    private long index;
    private long textLinesInOpenGroups;
    private @Nullable Object runKey;
    private long runIndex;

    /**
     * @param origin random for each load or job, which keeps its groups apart from those of any other
     * @param countsIntegers false saves remembering groups that other loads will fill
     */
    Groups(GroupBy rule, long origin, long firstIndex, boolean countsIntegers) {
        this.rule = rule;
        this.origin = origin;
        this.countsIntegers = countsIntegers;
        index = firstIndex;
    }

    /** To be called once for each line, in order. */
    Member next(Rows lines) throws IOException {
        JsonNode value = rule.valueOf(lines);
        long own = index++;
        if (value.isIntegralNumber() && value.canConvertToLong()) {
            long group = value.longValue();
            return rule.hasSize() && countsIntegers
                    ? join(group, new Member(group, true, own, 1))
                    : new Member(group, true, startOfRun(group, own), 1);
        }
        ByteBuffer digest = ByteBuffer.wrap(sha256.digest(CANONICAL.writeValueAsBytes(value)));
        return rule.hasSize()
                ? join(digest, new Member((origin + own) & Long.MAX_VALUE, false, own, 1))
                : new Member((origin + digest.getLong(0)) & Long.MAX_VALUE, false, startOfRun(digest, own), 1);
    }

    boolean areAllFull() {
        return open.isEmpty();
    }

    long textLinesInOpenGroups() {
        return textLinesInOpenGroups;
    }

    /** For the end of the input, after which nobody can fill a text's group. */
    void warnOfShortGroups() {
        if (textLinesInOpenGroups > 0) {
            Console.warning("too few lines have the same `" + rule.field() + "` to fill a group of " + rule.size()
                    + ", so the seal will drop " + Console.count(textLinesInOpenGroups, "sample"));
        }
    }

    private Member join(Object key, Member asFirst) {
        Member last = open.remove(key);
        Member member =
                last == null ? asFirst : new Member(last.group, last.isInteger, last.firstIndex, last.number + 1);
        boolean isFull = member.number == rule.size();
        if (!isFull) {
            open.put(key, member);
        }
        if (!member.isInteger) {
            textLinesInOpenGroups += isFull ? 1 - rule.size() : 1;
        }
        return member;
    }

    private long startOfRun(Object key, long own) {
        if (!key.equals(runKey)) {
            runKey = key;
            runIndex = own;
        }
        return runIndex;
    }
}
