/* Apart from opencl.c, whose header declares these with their arguments. */
#include "fakes/fake.h"

// clang-format off
IDLE_CALL(clGetPlatformInfo) IDLE_CALL(clCreateContext) IDLE_CALL(clReleaseContext)
IDLE_CALL(clCreateCommandQueue) IDLE_CALL(clReleaseCommandQueue) IDLE_CALL(clCreateBuffer)
IDLE_CALL(clReleaseMemObject) IDLE_CALL(clEnqueueMapBuffer) IDLE_CALL(clEnqueueUnmapMemObject)
IDLE_CALL(clCreateProgramWithSource) IDLE_CALL(clGetProgramBuildInfo) IDLE_CALL(clReleaseProgram)
IDLE_CALL(clCreateKernel) IDLE_CALL(clReleaseKernel) IDLE_CALL(clSetKernelArg)
IDLE_CALL(clEnqueueNDRangeKernel) IDLE_CALL(clEnqueueWriteBuffer) IDLE_CALL(clEnqueueReadBuffer)
IDLE_CALL(clEnqueueFillBuffer) IDLE_CALL(clEnqueueBarrierWithWaitList) IDLE_CALL(clCreateUserEvent)
IDLE_CALL(clSetUserEventStatus) IDLE_CALL(clWaitForEvents) IDLE_CALL(clGetEventProfilingInfo)
IDLE_CALL(clReleaseEvent) IDLE_CALL(clFlush) IDLE_CALL(clFinish) IDLE_CALL(clCreateSubBuffer)
IDLE_CALL(clGetKernelArgInfo)
    // clang-format on
