# One image for the API and the workers. Build it from the repository's root.
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_ROOT_USER_ACTION=ignore \
    NUMBA_CACHE_DIR=/home/ltmn/kernels

# First, and from PyTorch's own index: PyPI's build would bring several gigabytes of CUDA.
RUN pip install --index-url https://download.pytorch.org/whl/cpu torch==2.13.0

COPY . /src
RUN pip install /src && useradd --create-home --uid 10001 ltmn

USER 10001
WORKDIR /home/ltmn
RUN python -c "from app.kernels import load_kernels; load_kernels()"

EXPOSE 8000
CMD ["ltmn", "serve", "--host", "0.0.0.0"]
