package bench;

import java.io.Externalizable;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The hand-written combiner of the word counts. */
public final class WordCounts implements Externalizable {
    private final Map<String, long[]> counts = new HashMap<>();

    public WordCounts count(String text) {
        int start = 0;
        for (int i = 0; i <= text.length(); i++) {
            if (i == text.length() || text.charAt(i) <= ' ') {
                if (i > start) {
                    add(text.substring(start, i), 1);
                }
                start = i + 1;
            }
        }
        return this;
    }

    public void add(String word, long count) {
        counts.computeIfAbsent(word, w -> new long[1])[0] += count;
    }

    public WordCounts addAll(WordCounts other) {
        other.counts.forEach((word, count) -> add(word, count[0]));
        return this;
    }

    /** Returns a line for each word, in order. */
    public String text() {
        StringBuilder text = new StringBuilder();
        new TreeMap<>(counts).forEach((word, count) -> text.append(word).append('\t').append(count[0]).append('\n'));
        return text.toString();
    }

    @Override
    public void writeExternal(ObjectOutput out) throws IOException {
        out.writeInt(counts.size());
        for (Map.Entry<String, long[]> entry : counts.entrySet()) {
            out.writeUTF(entry.getKey());
            out.writeLong(entry.getValue()[0]);
        }
    }

    @Override
    public void readExternal(ObjectInput in) throws IOException {
        for (int left = in.readInt(); left > 0; left--) {
            add(in.readUTF(), in.readLong());
        }
    }
}
