package io.headrace.cli.load;

import io.headrace.cli.jsonl.Rows;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Finds, before anything is put, the lines whose groups the store would refuse or could never complete. */
final class GroupCheck {
    private final GroupBy rule;
    private final long capacity;
    private final Groups groups;
    /** The integers whose groups are full, as ranges from first to last, so that a counter's cost nothing. */
    private final NavigableMap<Long, Long> full = new TreeMap<>();

    GroupCheck(GroupBy rule, long capacity) {
        this.rule = rule;
        this.capacity = capacity;
        groups = new Groups(rule, 0, 0, true);
    }

    /** To be called once for each line, in order. Returns the index of the first line of its group. */
    long next(Rows lines) throws IOException {
        if (groups.textLinesInOpenGroups() >= capacity) {
            throw lines.refusal("the store's capacity of " + capacity + " would be used up by groups that still lack"
                    + " lines: raise `capacity`, or sort the input by `" + rule.field() + "`");
        }
        Groups.Member member = groups.next(lines);
        if (member.isInteger() && rule.hasSize()) {
            Map.Entry<Long, Long> below = full.floorEntry(member.group());
            if (below != null && below.getValue() >= member.group()) {
                throw lines.refusal("group " + member.group() + " would have " + (rule.size() + 1)
                        + " members, and group_size is " + rule.size());
            }
            if (member.number() == rule.size()) {
                long group = member.group();
                Long lastAbove = group == Long.MAX_VALUE ? null : full.remove(group + 1);
                full.put(
                        below != null && below.getValue() == group - 1 ? below.getKey() : group,
                        lastAbove == null ? group : lastAbove);
            }
        }
        return member.firstIndex();
    }

    void warnOfShortGroups() {
        groups.warnOfShortGroups();
    }
}
