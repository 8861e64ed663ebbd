package bench;

import com.hazelcast.cluster.Member;
import com.hazelcast.core.ExecutionCallback;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.IExecutorService;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs a number of jobs that sleep, and counts their results. Hazelcast's executor has no task of many jobs and no
 * failover, so this deals the jobs out in turn, and sends those of a member that fails to the others.
 */
final class HazelcastNaps {
    private static final int IN_FLIGHT = 1000;

    private final IExecutorService executor;
    private final HazelcastJobs.Nap nap;
    private final List<Member> members;
    private final long count;
    private final AtomicLong turn = new AtomicLong();
    private final AtomicLong done = new AtomicLong();
    private final Semaphore room = new Semaphore(IN_FLIGHT);
    private final CompletableFuture<Long> result = new CompletableFuture<>();

    HazelcastNaps(HazelcastInstance client, Request request) {
        nap = new HazelcastJobs.Nap(request.number("each") / 1_000_000);
        executor = client.getExecutorService(nap.millis() > 0 ? HazelcastSettings.SLOTS : "default");
        members = new CopyOnWriteArrayList<>(client.getCluster().getMembers());
        count = request.number("count");
    }

    long run() throws Exception {
        for (long i = 0; i < count && !result.isDone(); i++) {
            room.acquire();
            submit();
        }
        return result.get();
    }

    private void submit() {
        Member[] live = members.toArray(Member[]::new);
        Member member = live[(int) (turn.getAndIncrement() % live.length)];
        executor.submitToMember(nap, member, new ExecutionCallback<Integer>() {
            @Override
            public void onResponse(Integer one) {
                room.release();
                if (done.addAndGet(one) >= count) {
                    result.complete(done.get());
                }
            }

            @Override
            public void onFailure(Throwable failure) {
                members.remove(member);
                if (members.size() < Launch.COPIES) {
                    result.completeExceptionally(failure);
                    room.release();
                } else {
                    submit();
                }
            }
        });
    }
}
