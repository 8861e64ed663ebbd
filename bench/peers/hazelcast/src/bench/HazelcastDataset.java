package bench;

import com.hazelcast.collection.IList;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.jet.aggregate.AggregateOperation;
import com.hazelcast.jet.pipeline.Pipeline;
import com.hazelcast.jet.pipeline.Sinks;
import com.hazelcast.jet.pipeline.Sources;
import com.hazelcast.map.IMap;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;

/** A text in a map, as blocks of whole lines, and the Jet job that counts its words. */
final class HazelcastDataset {
    private static final String BLOCKS = "blocks";
    private static final int BLOCK_SIZE = 64 << 10;

    private HazelcastDataset() {}

    static void addTo(Driver driver, HazelcastInstance client) {
        driver.chore("store", "", r -> store(client.getMap(BLOCKS), r));
        driver.chore("count", "Jet", r -> Files.writeString(r.path("output"), count(client)));
    }

    private static void store(IMap<Long, String> blocks, Request request) throws IOException {
        try (BufferedReader lines = Files.newBufferedReader(request.path("input"))) {
            StringBuilder block = new StringBuilder();
            long id = 0;
            for (String line; (line = lines.readLine()) != null; ) {
                if (block.append(line).append('\n').length() >= BLOCK_SIZE) {
                    blocks.set(id++, block.toString());
                    block.setLength(0);
                }
            }
            blocks.set(id, block.toString());
        }
    }

    private static String count(HazelcastInstance client) {
        IList<String> result = client.getList("counts");
        Pipeline pipeline = Pipeline.create();
        pipeline.readFrom(Sources.<Long, String>map(BLOCKS))
            .aggregate(AggregateOperation.withCreate(WordCounts::new)
                .<Map.Entry<Long, String>>andAccumulate((counts, block) -> counts.count(block.getValue()))
                .andCombine(WordCounts::addAll)
                .andExportFinish(WordCounts::text))
            .writeTo(Sinks.list(result));
        client.getJet().newLightJob(pipeline).join();
        return result.remove(0);
    }
}
