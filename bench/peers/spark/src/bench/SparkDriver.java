package bench;

import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Spark on all cores of one JVM. docs/benchmark.md gives the reasons for its settings. */
public final class SparkDriver {
    private SparkDriver() {}

    public static void main(String[] args) throws Exception {
        Driver driver = new Driver();
        Launch launch = Launch.parse(args);
        JavaSparkContext spark = new JavaSparkContext(new SparkConf()
            .setMaster("local[*]")
            .setAppName("bench")
            .set("spark.driver.host", Launch.LOOPBACK)
            .set("spark.driver.bindAddress", Launch.LOOPBACK)
            .set("spark.ui.enabled", "false")
            .set("spark.log.level", "WARN")
            .set("spark.local.dir", launch.folder())
            .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            .set("spark.shuffle.compress", "false")
            .set("spark.sql.shuffle.partitions", String.valueOf(Launch.CORES))
            .set("spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version", "2"));
        FileSystem.getLocal(spark.hadoopConfiguration()).setWriteChecksum(false);
        new SparkRdds(spark).addTo(driver);
        if (!launch.setup().equals("cold")) {
            new SparkFrames(spark).addTo(driver);
        }
        driver.serve(spark.version());
    }
}
