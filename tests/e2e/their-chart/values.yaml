nfd: {enabled: true}
driver: {enabled: true, repository: nvcr.io/nvidia, image: driver, version: 535.309.01}
