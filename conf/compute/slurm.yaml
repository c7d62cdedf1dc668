name: slurm
workers: 4  # Slurm jobs, one Dask worker each
cores: 8  # per worker
memory: 16GiB  # per worker
walltime: "02:00:00"  # a job that runs out of time is replaced
queue: null  # the partition
account: null
interface: null  # the network between the nodes, such as ib0
host: null  # this machine's address as the workers see it; unset, that of the interface
directives: []  # more #SBATCH options, such as ["--gres=gpu:1"]
prologue: []  # shell lines before the worker starts, such as ["module load cuda"]
logs: slurm-logs  # the jobs' output and the TLS keys, on a disk that the nodes see
tls: true  # only these workers may connect, and traffic is encrypted
